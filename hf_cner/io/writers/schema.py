"""What a writer knows of the findings before it has seen any."""

from collections.abc import Collection, Mapping, Sequence

from hf_cner.data.fields import SPAN_FIELDS, Field, table_columns

# Every table opens with these, so that a new field never moves a column.
LEADING_FIELDS = ("start", "end", "label", "text", "assertion", "cue", "site", "score")


class Schema:
    """`fields` are those that the findings have besides their span.

    `roles` gives the labels that play each role, and `labels` the types that were asked for, unless all were.
    """

    def __init__(
        self,
        fields: Sequence[Field],
        roles: Mapping[str, Collection[str]] | None = None,
        labels: Collection[str] | None = None,
    ) -> None:
        self.by_name = {field.name: field for field in (*SPAN_FIELDS, *fields)}
        self.leading_fields = [self.by_name[name] for name in LEADING_FIELDS if name in self.by_name]
        self.further_fields = [field for field in fields if field.name not in LEADING_FIELDS]
        self.fields = self.leading_fields + self.further_fields
        self.columns = table_columns(self.fields)
        self.roles = roles or {}
        self.only_body_parts = labels is not None and set(labels) <= set(self.roles.get("site", ()))

    def has(self, field_name: str) -> bool:
        return field_name in self.by_name
