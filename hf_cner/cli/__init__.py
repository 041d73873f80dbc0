"""The `hf-cner` command. It parses, calls the library and prints."""

import gc
import sys

import typer

from hf_cner.cli import console
from hf_cner.cli.console import say
from hf_cner.cli.data_commands import check, convert
from hf_cner.cli.push_command import push
from hf_cner.cli.tag_command import tag
from hf_cner.cli.training_commands import distill, evaluate, train
from hf_cner.model.errors import CnerError

app = typer.Typer(
    help="Find clinical entities in Chinese medical notes, and train models that do.\n\n"
    "Try: hf-cner tag 上腹部疼痛3天，无恶心、呕吐。",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # they would show notes among the local variables
    context_settings={"help_option_names": ["-h", "--help"]},
)


COMMANDS = (
    tag,
    train,
    evaluate,
    distill,
    check,
    convert,
    push,
)
for _command in COMMANDS:
    app.command()(_command)


def main(arguments: list[str] | None = None) -> None:
    """Run the command, and exit with 0 (done), 1 (failed), 2 (wrong call) or 130 (interrupted)."""
    gc.set_threshold(50_000)  # at the default, collections take a good part of the time to import PyTorch
    if not sys.stdout.isatty():  # results are UTF-8 whatever the locale
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")  # type: ignore[union-attr]
    try:
        with console.own_messages_only():
            try:
                app(arguments, prog_name="hf-cner")
            finally:
                sys.stdout.flush()
    except CnerError as error:
        say(f"error: {error}", "red")
        sys.exit(1)
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            say(f"error: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}", "red")
        console.drop_unwritten_results()
        sys.exit(1)
