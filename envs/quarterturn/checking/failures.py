"""How a check fails: with its cause, and the moves that lead to it."""

import contextlib
from collections.abc import Iterator, Sequence

from quarterturn.core.game import Game, State


class CheckFailure(AssertionError):
    """A game broke the contract. Playing `actions` from `start` shows it; `start` is None if no move is needed."""

    start: State | None = None
    actions: tuple[int, ...] = ()


def expect(holds: object, fault: str) -> None:
    """An `assert` that `python -O` keeps."""
    if not holds:
        raise AssertionError(fault)


@contextlib.contextmanager
def reproducible(game: Game, start: State | None = None, actions: Sequence[int] = ()) -> Iterator[None]:
    """Turn any error in the block into a CheckFailure. The block may still add to `actions`."""
    try:
        yield
    except Exception as error:
        raise failure(error, game, start, actions) from error


def failure(error: Exception, game: Game, start: State | None, actions: Sequence[int]) -> CheckFailure:
    lines = [f"{game}: {error if isinstance(error, AssertionError) else f'{type(error).__name__}: {error}'}"]
    if start is not None:
        with contextlib.suppress(Exception):  # the notation may be what is broken
            lines.append(f"position: {start}")
            lines.append(f"moves: {' '.join(_moves(start, actions))}")
        lines.append(f"actions: {list(actions)}")
    found = CheckFailure("\n".join(lines))
    found.start, found.actions = start, tuple(actions)
    return found


def _moves(state: State, actions: Sequence[int]) -> Iterator[str]:
    for number, action in enumerate(actions, 1):
        yield state.move(action)
        if number < len(actions):  # the last may be the one that breaks
            state = state.play(action)
