"""Problems with exact answers, and their reward, for training a model."""

from __future__ import annotations

import functools
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from quarterturn.core import registry
from quarterturn.core.defining.options import options_as_text
from quarterturn.core.errors import (
    IllegalMove,
    NotationError,
    OptionError,
    QuarterturnError,
    quote,
    true_or_false,
    whole_number,
)
from quarterturn.core.game import Game, State
from quarterturn.evaluation.grading.questions import Question, questions
from quarterturn.solving import exam as exams
from quarterturn.solving.tablebase.tablebase import tablebase
from quarterturn.text.reading import read
from quarterturn.text.wording import opening_messages

MAX_PROBLEMS = 1_000_000
_PATIENCE = 2000  # positions in a row that are not new, before giving up
_LONGEST_GAME = 200  # actions, as a random one may not end
_COLUMNS = "game", "position", "right"


def problems(
    game: str | Game, count: int, seed: int = 0, *, legal_moves: bool = True, table: bool = False, **options: Any
) -> list[dict[str, Any]]:
    """Different positions from random games, in which the answer is known and the choice matters.

    A right move keeps the result, and in a game that need not end it must win soonest. No position is in the game's
    exam, in any of its symmetric images.

    Args:
        game: A game, or its name.
        count: How many, up to a million.
        seed: Fixes them. A smaller count gives the first of the same problems.
        legal_moves: Whether prompts list the legal moves.
        table: Whether the game's `qt.tablebase` gives the answers, so that problems come from every stage. A search
            reaches only endgames, or quick wins in a game that need not end.
        **options: The game's options, if it is given by name.

    Returns:
        Rows for `datasets.Dataset.from_list`. Each has the `prompt` as a list of messages, the `position` as text, the
        list of `right` moves, and the `game` as JSON text. Rows of different games may be mixed.

    Raises:
        OptionError: If random play does not find so many.
        TablebaseError: If the table has not been built. The message has the command.

    Example:
        >>> from quarterturn import text
        >>> sorted(text.problems("turning_points", 10, board="3x3")[0])
        ['game', 'position', 'prompt', 'right']
    """
    game = registry.game_for(problems, game, options)
    count, legal_moves = whole_number("count", count, 1, MAX_PROBLEMS), true_or_false("legal_moves", legal_moves)
    described = json.dumps([game.name, options_as_text({"version": game.version, **game.options})])
    own_seed = int(np.random.default_rng(whole_number("seed", seed, 0)).integers(2**63))  # not the one that grades use
    exam, rows, repeats = exams.find(game), dict[State, dict[str, Any]](), 0
    table = true_or_false("table", table)
    for state, losses in _from_table(game, own_seed) if table else questions(game, count * _PATIENCE, own_seed):
        if any(losses.values()) and state not in rows and not (exam and exam.contains([state])[0]):
            right = sorted(state.move(action) for action, loss in losses.items() if not loss)
            messages, repeats = opening_messages(state, legal_moves), 0
            rows[state] = {"prompt": messages, "position": str(state), "right": right, "game": described}
            if len(rows) == count:
                return list(rows.values())
        elif (repeats := repeats + 1) == _PATIENCE:
            break
    raise OptionError(f"random play finds only {len(rows):,} different problems in {game}; ask for fewer")


def _from_table(game: Game, seed: int) -> Iterator[Question]:
    """One position from each of endless random games, at any stage."""
    table, random = tablebase(game), np.random.default_rng(seed)
    while True:
        states = [game.start(int(random.integers(2**31)))]
        while not states[-1].is_over and len(states) <= _LONGEST_GAME:
            states.append(states[-1].play(random.choice(states[-1].legal_actions())))
        state = states[random.integers(len(states) - 1)]
        (values,), (turns,) = table.lookup_actions([state])
        ranks = {action: (values[action], -turns[action] * (values[action] > 0)) for action in state.legal_actions()}
        best = max(ranks.values())
        yield Question(state, {action: int(rank != best) for action, rank in ranks.items()})


def reward(completions: Sequence[str | Sequence[Mapping[str, Any]] | None], **columns: Any) -> list[float]:
    """Marks replies to `problems`, in the form that TRL's trainers call.

    A reply that was cut off has no move. Under `GRPOTrainer` and `RLOOTrainer` its tokens show that.

    Args:
        completions: Each is text, a list of messages of which the assistant's last is the reply, or None if cut off.
        **columns: The lists `game`, `position` and `right`, with an entry for each completion. Others may be given.

    Returns:
        For each completion: 1 for a right move, 0 for a wrong one, and -1 for no legal one.

    Raises:
        QuarterturnError: If a column is missing, has another length, or is not as `problems` wrote it.

    Example:
        >>> from quarterturn import text
        >>> row = text.problems("turning_points", 1, board="3x3")[0]
        >>> columns = {name: [value, value] for name, value in row.items()}
        >>> text.reward([f"Answer: {row['right'][0]}", "I resign."], **columns)
        [1.0, -1.0]
    """
    for name in _COLUMNS:
        if isinstance(column := columns.get(name, ""), str) or len(column) != len(completions):
            raise QuarterturnError(
                f"reward needs the column {name!r} of text.problems, as a list with an entry for each completion"
            )
    replies = list(map(_text_of, completions))
    # Only the trainer knows which tokens end a reply, and TRL passes a reward no more of it than this method.
    if trainer := getattr(columns.get("log_metric"), "__self__", None):
        replies = list(map(functools.partial(_by_tokens, trainer), replies, columns["completion_ids"]))
    return list(map(_mark, replies, *(columns[name] for name in _COLUMNS)))


def _mark(reply: str, game: str, position: str, right: Sequence[str]) -> float:
    state = _game(game).parse(position)
    try:
        actions = set(map(state.action, right))
    except (TypeError, QuarterturnError):
        raise QuarterturnError(
            f"the column 'right' must have a list of moves in each row, not {quote(right)}"
        ) from None
    try:
        return float(read(state, reply) in actions)
    except (NotationError, IllegalMove):
        return -1.0


def _text_of(completion: Any) -> str:
    match completion:
        case str() | None:
            return completion or ""
        case [*earlier, {"role": role}] if role != "assistant":
            return _text_of(earlier or None)
        case [*_, {"content": [*parts]}]:
            return "".join(part.get("text", "") for part in parts if part.get("type") == "text")
        case [*_, {"role": _} | {"content": _} as message]:
            return message.get("content") or ""
    raise QuarterturnError(f"a completion must be text or a list of messages, not {quote(completion)}")


def _by_tokens(trainer: Any, reply: str, ids: list[int]) -> str:
    """Nothing if the reply was cut off. Special tokens that TRL stripped are put back, as they may mark thinking."""
    if not ids or ids[-1] not in trainer.eos_token_ids:
        return ""
    decode = trainer.processing_class.decode
    return decode(ids[:-1]) if reply == decode(ids, skip_special_tokens=True) else reply


@functools.lru_cache(maxsize=64)
def _game(described: str) -> Game:
    try:
        name, options = json.loads(described)
    except (TypeError, ValueError):
        raise QuarterturnError(f"the column 'game' must be as text.problems wrote it, not {quote(described)}") from None
    return registry.game_from_text(name, options)
