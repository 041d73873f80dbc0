"""`hf-cner code`."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from hf_cner.cli import console, options
from hf_cner.cli.console import counted, say
from hf_cner.cli.options import as_wrong_call
from hf_cner.coding.coded_terms import Coded, check_suffix, json_lines, table_rows, write_coded
from hf_cner.coding.term_inputs import read_terms
from hf_cner.data.notes import BadRow, Note
from hf_cner.io.files import existing
from hf_cner.io.plain.column_names import comma_parts
from hf_cner.io.protection import protect_existing, protect_inputs
from hf_cner.io.writers.outputs import check_output
from hf_cner.model.errors import CnerError

if TYPE_CHECKING:
    from hf_cner.coding.coder import Coder


def code(
    table: Annotated[Path, Option(metavar="PATH", help="Your table of codes and names, or a saved coder.")],
    term: Annotated[str | None, Argument(metavar="TERM", help="One diagnosis, operation or drug.")] = None,
    input: Annotated[Path | None, Option(metavar="PATH", help="Terms: one a line, or a column of a table.")] = None,
    examples: Annotated[
        Path | None, Option(metavar="FILE", help="Rows of a mention and then its names or codes, to learn from.")
    ] = None,
    save: Annotated[Path | None, Option(metavar="DIR", help="Save the coder, for --table and tag's --codes.")] = None,
    output: Annotated[
        Path | None, Option(metavar="FILE", help="Write here: .jsonl, .json, .csv, .xlsx or .parquet.")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the output or the saved coder.")] = False,
    min_score: Annotated[
        float | None, Option(min=0, max=1, metavar="P", help="Give no code with a lower chance. The default is 0.85.")
    ] = None,
    top: Annotated[
        int | None, Option(min=1, max=10, metavar="N", help="List the N likeliest codes, whatever their scores.")
    ] = None,
    text_column: Annotated[str | None, Option(metavar="NAME", help="The column that holds the terms.")] = None,
    id_column: options.IdColumn = None,
    keep_columns: options.KeepColumns = None,
    encoding: options.Encoding = None,
) -> None:
    """Give diagnoses, operations or drugs their codes from your own table.

    A terminal gets a table, and a pipe JSON Lines. A score is the chance that the code is right.

    \b
    hf-cner code 卵巢Ca --table icd10.xlsx --top 5
    hf-cner code --table icd10.xlsx --examples coded.tsv --save runs/icd10
    hf-cner code --input terms.txt --table runs/icd10 --output codes.xlsx
    """
    has_terms = term is not None or input is not None
    only_saves = save is not None and output is None
    if (term is not None and input is not None) or not (has_terms or only_saves):
        raise BadParameter("give either a TERM or --input PATH, unless you only --save")
    options.refuse_garbled(term, "TERM")
    if input is None and (text_column or id_column or keep_columns):
        raise BadParameter("the column options need --input")
    from hf_cner.coding.coder import Coder  # late, so that --help and a wrong call need not wait for it
    from hf_cner.coding.storing import check_folder

    # Learning takes a while, so whatever can be refused is refused first.
    if output:
        with as_wrong_call():
            check_suffix(output)
        check_output(output, input, table, examples)
        protect_existing(output, overwrite)
    if save:
        protect_inputs(save, input)
        check_folder(save, overwrite)
    terms: Iterable[Note | BadRow] = [Note("1", term or "")]
    if input:
        terms = read_terms(
            existing(input),
            text_column=text_column,
            id_column=id_column,
            keep_columns=comma_parts(keep_columns or ()),
            encoding=encoding,
        )

    coder = Coder(table, examples, min_score, encoding=encoding)
    if save:
        coder.save(save, overwrite)
        say(f"saved the coder in {save}")
    if has_terms:
        _code_all(coder, terms, top, output)


def _code_all(coder: "Coder", terms: Iterable[Note | BadRow], top: int | None, output: Path | None) -> None:
    counts: Counter[str] = Counter()

    def coded() -> Iterator[Coded]:
        for term in terms:
            if isinstance(term, BadRow):
                counts["bad"] += 1
                say(f"warning: {term}", "yellow")
                continue
            codes = coder.candidates(term.text, top) if top else coder(term.text)
            counts.update(terms=1, without=0 if codes else 1)
            yield term, codes

    if output:
        write_coded(output, coded())
    elif sys.stdout.isatty():
        from hf_cner.cli.views import table

        rows = [list(row.values()) for _, own_rows in table_rows(coded()) for row in own_rows]
        console.show(table(["text", "code", "name", "score"], rows))
    else:
        sys.stdout.writelines(json_lines(coded()))
    if output or counts["terms"] != 1 or counts["without"]:
        hint = "; --top 5 lists the likeliest" if counts["without"] and not top else ""
        start = f"wrote {output}: " if output else ""
        say(f"{start}{counted(counts['terms'], 'term')}, {counts['without']:,} without a code{hint}")
    if counts["bad"]:
        raise CnerError(f"{counted(counts['bad'], 'row')} could not be read")
