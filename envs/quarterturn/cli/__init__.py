"""The `quarterturn` command."""

import contextlib
import functools
import importlib.metadata
import pkgutil
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

from quarterturn.cli import commands
from quarterturn.cli.terminal import Output
from quarterturn.core.errors import QuarterturnError, printable
from quarterturn.jit.compiler import on_compiling


def _release(is_asked: bool) -> None:
    if is_asked:
        print(f"quarterturn {importlib.metadata.version('quarterturn')}")
        raise typer.Exit


def _app() -> typer.Typer:
    app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)

    @app.callback(help="Board-game environments for reinforcement learning.")
    def common(
        _: Annotated[bool, typer.Option("--version", callback=_release, help="Print the release.")] = False,
    ) -> None:
        pass

    for module in pkgutil.iter_modules(commands.__path__):
        found = importlib.import_module(f"{commands.__name__}.{module.name}")
        app.command(module.name, cls=getattr(found, "Command", None))(found.command)
    return app


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Bad input ends in one line and exit status 2."""
    arguments = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    notice = "Compiling kernels. Later runs load them from the cache."
    try:
        with (
            on_compiling(functools.cache(lambda: print(notice, file=sys.stderr, flush=True))),
            warnings.catch_warnings(),
            contextlib.redirect_stdout(Output(sys.stdout)),
        ):
            warnings.showwarning = lambda message, *_, **__: print(
                f"warning: {printable(str(message))}", file=sys.stderr
            )
            status = _app()(arguments, prog_name="quarterturn", standalone_mode=False)
    except (KeyboardInterrupt, typer.Abort):
        status = 130
    except QuarterturnError as error:
        status = _refuse(error.plain)
    except (ModuleNotFoundError, OSError) as error:
        status = _refuse(str(error) or repr(error))
    except MemoryError as error:
        status = _refuse(f"there is not enough memory: {error}")
    except Exception as error:
        if not hasattr(error, "format_message"):  # typer does not export the class of its usage errors
            raise
        status = _refuse(error.format_message())
    sys.exit(status or 0)


def _refuse(message: str) -> int:
    print(f"quarterturn: {printable(message)}", file=sys.stderr)
    return 2
