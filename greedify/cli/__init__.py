"""The `greedify` command. Each module here loads its analysis only when its command runs."""

from __future__ import annotations

import sys
from importlib import import_module

import typer

from greedify.cli.running import complain
from greedify_core.errors import GreedifyError, LimitError

_COMMANDS = (
    "check",
    "derive",
    "trace",
    "gibbs",
    "falsify",
    "find",
    "verify",
    "smtlib",
    "papers",
    "learn",
    "show",
    "export",
    "gallery",
)

app = typer.Typer(
    help="Exact analysis and proof checking of reinforcement learning with approximate values.",
    epilog="Exit codes: 0 done, 1 something refuted, 2 bad input, 3 undecided or past a limit.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _name in _COMMANDS:
    app.command(_name)(getattr(import_module(f"greedify.cli.{_name}"), _name))


def main() -> None:
    sys.set_int_max_str_digits(0)
    try:
        app(prog_name="greedify")
    except GreedifyError as error:
        complain(error)
        sys.exit(3 if isinstance(error, LimitError) else 2)
