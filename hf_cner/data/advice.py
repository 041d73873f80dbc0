"""What a user should hear before training on these labels. `check` and `train` both say it."""

from collections.abc import Collection, Mapping

from hf_cner.data.roles import DEFAULT_ROLES

MIN_EXAMPLES = 20  # a rule of thumb


def too_few_examples(counts: Mapping[str, int]) -> list[str]:
    """A warning, or none.

    >>> too_few_examples({"药物": 300, "器械": 4})
    ['too few examples to learn 器械 (4); label at least 20 of each type']
    """
    rare = [f"{label} ({count})" for label, count in sorted(counts.items()) if count < MIN_EXAMPLES]
    if not rare:
        return []
    return [f"too few examples to learn {', '.join(rare)}; label at least {MIN_EXAMPLES} of each type"]


def site_without_labels(labels: Collection[str]) -> list[str]:
    """A warning if a model with these labels would never give a `site`, or none."""
    for role, meaning in (("site", "a body part"), ("described", "something that has a body part")):
        if not set(labels) & set(DEFAULT_ROLES[role]):
            return [
                f"`site` applies to no label, since none is known as {meaning} ({', '.join(DEFAULT_ROLES[role])}); "
                "when tagging, name yours with --role site=LABEL --role described=LABEL"
            ]
    return []
