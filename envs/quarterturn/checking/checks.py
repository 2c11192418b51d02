"""The checks that every game must pass."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from quarterturn.checking.agreement import play_both_ways
from quarterturn.checking.failures import expect, reproducible
from quarterturn.checking.position_checks import Scratch, check_move, check_position, check_twins, checked_play
from quarterturn.core import hooks, registry
from quarterturn.core.chance import check_seed, new_streams
from quarterturn.core.defining.options import options_as_text, options_from_text
from quarterturn.core.errors import whole_number
from quarterturn.core.game import Game, State, build, state_of
from quarterturn.core.steps import turn_limit, turns_left_at

MAX_GAMES = 1_000_000
MAX_ACTIONS = 10_000  # a random game that is longer counts as endless
_MAX_SEATS = 62  # `winners` has a bit for each
_MAX_VIEWS = 1_000_000  # how many are remembered


def check(game: str | Game, *, games: int = 10, seed: int | None = 0, **options: Any) -> None:
    """Play random games, and check every position against what agents and adapters rely on.

    It checks that:

    - the fast kernels agree with `is_legal`, and none writes just outside its array;
    - options, positions and moves read back from their text;
    - observations hold only zeros and ones, are never all zeros, and decide the mask;
    - two positions that look the same to the mover give it the same views and rewards, for up to 100 actions;
    - returns sum to zero, allies get equal ones, and a finished game has a winner;
    - a batch and the AEC environment play the same games;
    - each symmetry that keeps the start in place maps a whole game to a game.

    The other symmetries, and secrets, are tested only where play meets a view that it has seen. So give a large game
    more `games`, or check it on a small board. Set `NUMBA_BOUNDSCHECK=1` to catch reads out of bounds too.

    Args:
        game: a `Game`, or a game's name.
        games: how many to play.
        seed: for the play.
        **options: the game's.

    Raises:
        AssertionError: naming a fault, with the position and the moves that lead to it as its `start` and `actions`.

    Example:
        >>> qt.check("turning_points", games=2, board="3x3")
    """
    game = registry.game(game, **options)
    games = whole_number("games", games, 1, MAX_GAMES)
    random = np.random.default_rng(check_seed(seed))
    masks: dict[int, int] = {}
    seen: dict[int, State] = {}  # the latest position with each view
    with reproducible(game):
        _check_definition(game)
    for _ in range(games):
        with reproducible(game):
            start = _checked_start(game, int(random.integers(2**32)))
        actions: list[int] = []
        with reproducible(game, start, actions):
            _check_episode(start, actions, random, masks, seen)
        if len(masks) > _MAX_VIEWS:
            masks.clear()
            seen.clear()
    for _ in play_both_ways(game, games, seed):
        pass


def _check_definition(game: Game) -> None:
    size, shape = game.definition.state_size, game.observation_shape
    expect(size > 0 and size % 8 == 0, f"state_size must be a multiple of 8, not {size}")
    expect(2 <= game.players <= _MAX_SEATS, f"a game has 2 to {_MAX_SEATS} players, not {game.players}")
    allies = game.engine.allies
    is_parted = all(seat in team and {allies[other] for other in team} == {team} for seat, team in enumerate(allies))
    expect(is_parted and len(game.teams) > 1, f"allies must part the seats into two or more teams, not {allies}")
    expect(game.num_actions > 0, "num_actions must be 1 or more")
    expect(len(shape) == 3 and min(shape) > 0, f"observation_shape must be (height, width, planes), not {shape}")
    for options in (game.options, options_from_text(options_as_text(game.options))):
        expect(build(type(game.definition), options) in {game}, f"the options {options} make another game")
    entries, ids = np.arange(math.prod(shape)), np.arange(game.num_actions)
    for number, symmetry in enumerate(game.symmetries):
        images = symmetry.observation(entries.reshape(shape)).ravel(), symmetry.policy(ids)
        whole = all(map(np.array_equal, map(np.sort, images), (entries, ids)))
        expect(whole, f"symmetry {number} is not a permutation of the entries and of the actions")


def _checked_start(game: Game, seed: int) -> State:
    dirty, stream = Scratch(game.definition.state_size, np.uint8), new_streams(seed, 1)[0]
    start = state_of(game, dirty.after(game, hooks.start, dirty.array, stream))
    expect(start == game.start(seed), "start must overwrite every byte of the state")
    expect(game.definition.random_start or start == game.start(0), "the start varies, but random_start is not set")
    expect(not start.is_over, "the start is already over")
    return start


def _check_episode(
    state: State, actions: list[int], random: np.random.Generator, masks: dict[int, int], seen: dict[int, State]
) -> None:
    """Play one game as States and in mirror images, adding each action to `actions`."""
    game = state.game
    check_position(state)
    for action in state.legal_actions():
        check_move(state, action)
    # Only the symmetries that leave the start alone have a position to play from.
    view = state.observation()
    images = {each: state for each in game.symmetries[1:] if np.array_equal(each.observation(view), view)}
    turns_left = turn_limit(game)
    while turns_left and not state.is_over:
        expect(len(actions) < MAX_ACTIONS, f"no end after {MAX_ACTIONS:,} actions; give the game a max_cycles")
        view, mask = state.observation(), state.action_mask()
        for number, symmetry in enumerate(game.symmetries):
            key, value = hash(symmetry.observation(view).tobytes()), hash(symmetry.policy(mask).tobytes())
            fault = f"one observation has two masks: it leaves something out, or symmetry {number} is false"
            expect(masks.setdefault(key, value) == value, fault)
        key = hash(view.tobytes())
        twin, seen[key] = seen.get(key, state), state
        if twin != state:
            check_twins(state, twin, random)

        actions.append(action := int(random.choice(np.flatnonzero(mask))))
        check_move(state, action)
        state = checked_play(state, action)
        check_position(state)
        turns_left = turns_left_at(state, turns_left)

        for symmetry, image in images.items():
            mirrored = int(symmetry.policy(np.arange(game.num_actions) == action).argmax())
            fault = f"symmetry {game.symmetries.index(symmetry)} is false: the image of this game goes otherwise"
            expect(image.action_mask()[mirrored], fault)
            image = images[symmetry] = image.play(mirrored)
            expect(np.array_equal(image.observation(), symmetry.observation(state.observation())), fault)
            expect(image.returns == state.returns, fault)
