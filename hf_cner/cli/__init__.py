"""The `hf-cner` command. It parses, calls the library and prints."""

import atexit
import gc
import sys
from collections.abc import Iterable
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperCommand

from hf_cner.cli.console import own_messages_only, say
from hf_cner.cli.failures import failures_as_one_line

# Each command is a function in a file of this folder, which is imported only if that command may run.
COMMANDS = {
    "tag": "tag_command",
    "code": "code_command",
    "serve": "serve_command",
    "train": "training_commands",
    "evaluate": "evaluate_command",
    "distill": "training_commands",
    "check": "data_commands",
    "convert": "data_commands",
    "push": "push_command",
}


def main(arguments: list[str] | None = None) -> None:
    """Run the command, and exit with 0 (done), 1 (failed), 2 (wrong call) or 130 (interrupted)."""
    gc.set_threshold(50_000)  # at the default, collections take a good part of the time to import the libraries
    atexit.register(gc.freeze)  # the collections at exit would be a third of the time to tag one note
    if not sys.stdout.isatty():  # results are UTF-8 whatever the locale
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")  # type: ignore[union-attr]
    first = (sys.argv[1:] if arguments is None else arguments)[:1]
    if first and not first[0].isascii():  # Typer's own message would quote it, and it may be a note
        say("error: name a command first, as in: hf-cner tag TEXT", "red")
        sys.exit(2)
    commands = first if first and first[0] in COMMANDS else COMMANDS
    with failures_as_one_line(), own_messages_only():
        try:
            _app(commands)(arguments, prog_name="hf-cner")
        finally:
            sys.stdout.flush()


class _Command(TyperCommand):
    """Typer would quote surplus arguments, which are most often the rest of a note that has a blank."""

    allow_extra_args = True

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if super().parse_args(ctx, args):
            ctx.fail("too many arguments; put a text or a path that holds blanks in quotes")
        return []


def _app(commands: Iterable[str]) -> typer.Typer:
    app = typer.Typer(
        help="Find clinical entities in Chinese medical notes, and train models that do.\n\n"
        "Try: hf-cner tag 上腹部疼痛3天，无恶心、呕吐。",
        callback=lambda: None,  # or Typer would take a single command for the whole program
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,  # they would show notes among the local variables
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in commands:
        module = import_module(f"{__name__}.{COMMANDS[name]}")
        app.command(cls=_Command)(getattr(module, name))
    return app
