"""What `hf-cner check` prints."""

from collections.abc import Sequence

from rich.table import Table
from rich.text import Text

from hf_cner.cli.console import literal
from hf_cner.cli.views import table
from hf_cner.data.checking import CheckReport, Inconsistency, Problem

PLACES_SHOWN = 2
FAULTS_SHOWN = 20  # of each kind that stops training
REMARKS_SHOWN = 5  # of each other kind


def check_view(report: CheckReport) -> tuple[Table, Text]:
    """The counts per split, and the first problems of each kind."""
    labels = dict.fromkeys(label for counts in report.labels.values() for label in counts)
    rows = [[label, *(counts.get(label, 0) for counts in report.labels.values())] for label in labels]
    counts = table(["", *report.notes], [[Text("notes", "bold"), *report.notes.values()], *rows])

    lines = [literal(f"layer {number}: {', '.join(layer)}") for number, layer in enumerate(report.layers, 1)]
    lines += _section("bad rows", report.bad_rows, FAULTS_SHOWN)
    lines += _section("bad offsets", report.bad_offsets, FAULTS_SHOWN)
    lines += _section("overlaps that no layer can hold", report.overlaps, REMARKS_SHOWN)
    lines += _section("notes repeated across splits", report.repeated_across_splits, REMARKS_SHOWN)
    lines += _section("notes repeated within a split", report.repeated_within_split, REMARKS_SHOWN)
    lines += _section("mentions with several labels", report.inconsistent, REMARKS_SHOWN)
    lines += (literal(f"warning: {warning}", "yellow") for warning in report.warnings)
    return counts, Text("\n").join(lines)


def _section(name: str, found: Sequence[Problem | Inconsistency], shown: int) -> list[Text]:
    lines = [Text(f"{name}: {len(found):,}", "bold yellow" if found else "green")]
    lines += (literal(f"  {_entry(each)}") for each in found[:shown])
    if len(found) > shown:
        lines.append(Text(f"  and {len(found) - shown:,} more, which --json lists", "dim"))
    return lines


def _entry(found: Problem | Inconsistency) -> str:
    if isinstance(found, Problem):
        return f"{found.source}: {found.reason}"
    entry = found.mention
    for label, sources in found.sources.items():
        more = ", …" if len(sources) > PLACES_SHOWN else ""
        entry += f"\n    {label} × {len(sources)} ({', '.join(sources[:PLACES_SHOWN])}{more})"
    return entry
