"""Defines the command line. Each command imports what it needs, so `--help` starts at once."""

import gc
import os
import sys
import traceback

import typer

from reportgen import __version__
from reportgen.cli import build_command, diff_command, publish_commands, spec_commands
from reportgen.engine.collecting import SELDOM
from reportgen.errors import ReportgenError
from reportgen.site.interrupts import interrupt_scope

app = typer.Typer(
    help="Model evaluation reports as code.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    build_command.build,
    diff_command.diff,
    spec_commands.check,
    spec_commands.init,
    publish_commands.serve,
    publish_commands.publish,
    spec_commands.schema,
    build_command.clean,
):
    app.command()(command)


@app.callback(invoke_without_command=True)
def _options(version: bool = typer.Option(False, "--version", help="Show the version.")) -> None:
    if version:
        typer.echo(f"reportgen {__version__}")
        raise typer.Exit


def main() -> None:
    """Run the command line, and turn errors into a message and exit status 2."""
    gc.set_threshold(*SELDOM)
    # Idle threads of OpenBLAS would spin for a while, on the cores that the build needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        with interrupt_scope(until_exit=True):
            app(prog_name="reportgen")
    except ReportgenError as error:
        from reportgen.render.writers.terminal import printable

        typer.echo(printable(str(error)), err=True)
        sys.exit(2)
    except Exception:
        traceback.print_exc()
        typer.echo("This is a fault in reportgen. Please report it, with the above.", err=True)
        sys.exit(2)  # Python's own 1 would read as a failed gate.
    finally:
        gc.freeze()  # There is no point in collecting on the way out.
