"""What `hf-cner check` prints."""

from rich.table import Table
from rich.text import Text

from hf_cner.cli.console import literal
from hf_cner.cli.views import table
from hf_cner.data.checking import CheckReport

PLACES_SHOWN = 3


def check_view(report: CheckReport) -> tuple[Table, Text]:
    """The counts per split, and a line for each problem."""
    labels = dict.fromkeys(label for counts in report.labels.values() for label in counts)
    rows = [[label, *(counts.get(label, 0) for counts in report.labels.values())] for label in labels]
    counts = table(["", *report.notes], [[Text("notes", "bold"), *report.notes.values()], *rows])

    def places(sources: list[str]) -> str:
        return f"× {len(sources)} ({', '.join(sources[:PLACES_SHOWN])}{', …' * (len(sources) > PLACES_SHOWN)})"

    problems = {
        "bad rows": report.bad_rows,
        "bad offsets": report.bad_offsets,
        "overlaps": report.overlaps,
        "notes repeated across splits": report.repeated_across_splits,
        "notes repeated within a split": report.repeated_within_split,
    }
    sections = {name: [f"{each.source}: {each.reason}" for each in found] for name, found in problems.items()}
    sections["mentions with several labels"] = [
        each.mention + "".join(f"\n    {label} {places(sources)}" for label, sources in each.sources.items())
        for each in report.inconsistent
    ]
    lines = []
    for name, entries in sections.items():
        lines.append(Text(f"{name}: {len(entries):,}", "bold yellow" if entries else "green"))
        lines += (literal(f"  {entry}") for entry in entries)
    return counts, Text("\n").join(lines)
