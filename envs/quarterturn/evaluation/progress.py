"""Progress, on standard error."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Literal, TypeAlias

from quarterturn.core.errors import OptionError, quote

Progress: TypeAlias = Callable[[int], object]  # is told how many more are done


@contextlib.contextmanager
def progress_bar(label: str, total: int | None, only_in_terminal: bool = False) -> Iterator[Callable[[int], None]]:
    """Yield a function that moves the bar on by so many."""
    from rich import console, progress  # slow to import, and most programs show no bar

    errors = console.Console(stderr=True)
    errors.quiet = only_in_terminal and not errors.is_terminal  # in older Rich, a disabled bar still ends a line
    with progress.Progress(
        *progress.Progress.get_default_columns(),
        progress.MofNCompleteColumn(),
        console=errors,
        transient=errors.is_terminal,
        redirect_stdout=False,
        disable=errors.quiet,
    ) as bar:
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
