"""Progress, on standard error."""

import contextlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from quarterturn.core.errors import OptionError, quote

if TYPE_CHECKING:
    import rich.progress

Progress: TypeAlias = Callable[[int], object]  # is told how many more are done


def bars(
    *columns: Any, is_shown: bool = True, in_logs: bool = False, redirects: bool = False
) -> "rich.progress.Progress":
    """Rich's display. In a terminal it goes when it is done; elsewhere it leaves one line if `in_logs`, or none."""
    from rich import console, progress  # slow to import, and most programs show no bar

    errors = console.Console(stderr=True)
    errors.quiet = not (is_shown and (in_logs or errors.is_terminal))  # in older Rich, a disabled bar still ends a line
    return progress.Progress(
        *columns, console=errors, transient=errors.is_terminal, redirect_stdout=redirects, disable=errors.quiet
    )


@contextlib.contextmanager
def progress_bar(label: str, total: int | None, only_in_terminal: bool = False) -> Iterator[Callable[[int], None]]:
    """Yield a function that moves the bar on by so many."""
    from rich import progress

    columns = *progress.Progress.get_default_columns(), progress.MofNCompleteColumn()
    with bars(*columns, in_logs=not only_in_terminal) as bar:
        task = bar.add_task(label, total=total)
        yield lambda steps: bar.advance(task, steps)


def check_progress(progress: Progress | Literal[False] | None, label: str) -> Progress | None:
    if progress is False:
        return lambda _: None
    if progress is not None and not callable(progress):
        raise OptionError(f"progress must be a function of how many more {label} are done, not {quote(progress)}")
    return progress


def reporting(
    progress: Progress | Literal[False] | None, label: str, total: int | None
) -> contextlib.AbstractContextManager[Progress]:
    """The user's own function, nothing for False, or else a bar if standard error is a terminal."""
    own = check_progress(progress, label)
    return progress_bar(label, total, only_in_terminal=True) if own is None else contextlib.nullcontext(own)
