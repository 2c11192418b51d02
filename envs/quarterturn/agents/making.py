"""Opponents, by name or from a user's own code."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TypeAlias, cast

import numpy as np
from numpy.typing import DTypeLike

from quarterturn.agents import mcts, search
from quarterturn.agents.agent import Agent, Make, Recipe, recipe_of
from quarterturn.agents.alphabeta import AlphaBetaPlayer
from quarterturn.agents.evaluators import EvaluatorPlayer
from quarterturn.agents.greedy import GreedyPlayer
from quarterturn.agents.names import Name, is_weight_file
from quarterturn.agents.own import Actor, ActorPlayer, Policy, PolicyPlayer, as_actor, as_policy, is_actor
from quarterturn.agents.perfect import PerfectPlayer
from quarterturn.agents.player import Evaluator, Player, RandomPlayer, SeatedPlayer
from quarterturn.core.errors import OptionError, quote, unknown, whole_number
from quarterturn.core.game import Game
from quarterturn.core.rows import board_dtype
from quarterturn.networks import baseline
from quarterturn.networks.network import Network
from quarterturn.networks.weights import load_weights
from quarterturn.solving.alphabeta import MAX_DEPTH

AgentLike: TypeAlias = str | os.PathLike[str] | Agent | Actor | type[Actor] | Policy | Mapping[int, "AgentLike"]

MAX_TEMPERATURE = 1000

# The players with no evaluator. Some have a field for the number after the colon, with its highest value.
_KINDS: dict[str, tuple[Callable[..., Player], tuple[str, int] | None]] = {
    "random": (RandomPlayer, None),
    "greedy": (GreedyPlayer, None),
    "mcts": (mcts.MctsPlayer, ("simulations", mcts.MAX_SIMULATIONS)),
    "alphabeta": (AlphaBetaPlayer, ("depth", MAX_DEPTH)),
    "perfect": (PerfectPlayer, None),
}
FORMS = (*(kind + ":N" * bool(field) for kind, (_, field) in _KINDS.items()), *baseline.NAMES, "FILE.npz", "FILE.onnx")


def agent(
    spec: AgentLike | Evaluator,
    seed: int | None = None,
    *,
    simulations: int | None = None,
    temperature: float | None = None,
    dtype: DTypeLike = "int8",
) -> Agent:
    """Make an agent. Calls that take agents do this themselves, so use it to ask one for moves or to fix its settings.

    Args:
        spec: one of these.

            - A name: `"random"`, `"greedy"`, `"alphabeta:D"`, `"mcts:N"`, `"perfect"`, `"baseline"`, `"baseline_v1"`,
              `"baseline_v2"`, or the path of an `.npz` or `.onnx` file. A network takes `:SIMULATIONS` and
              `@TEMPERATURE` after it.
            - A policy, which is a function from `(observations, masks)` to one action id for each row.
            - An evaluator, which gives `(priors, values)` instead. It needs `simulations` or a `temperature`.
            - An object or a class with `act(states)`, which gets a `States` and gives an id or a move's text for each.
              It may have a `name`, and `probabilities(states)`, without which it is taken to be deterministic.
            - A dict of any of these by seat, or an `Agent`, which is returned as it is.
        seed: for the agent's random choices. In a match or a grade they depend on that call's seed too.
        simulations: how many a search with the network or evaluator makes for each move.
        temperature: 0 plays the best move. Above 0, moves are sampled by their probability to the power 1/temperature.
        dtype: of the observations that a function gets, `"int8"` or `"float32"`.

    Returns:
        The `Agent`.

    Raises:
        QuarterturnError: if a name or a setting is wrong, or a weight file cannot be used. `mcts` takes up to 1,000,000
            simulations, and a network 50,000. `alphabeta` and `perfect` refuse searches of over 1e16 lines of play.

    Example:
        >>> state = qt.game("turning_points", board="2x1").parse("a1N")
        >>> state.move(qt.agent("perfect", seed=0).act(state))
        'b1N'
    """
    is_plain = simulations is None and temperature is None
    if isinstance(spec, Agent):
        if not is_plain:
            advice = "make another from its name or function"
            raise OptionError(f"agent {quote(spec.name)}: it has its settings already; {advice}")
        return spec
    if isinstance(spec, str | os.PathLike):
        return _named(Name.read(os.fspath(spec)).with_settings(simulations, temperature), seed)
    if isinstance(spec, Mapping):
        if not spec or set(spec) != set(range(len(spec))):
            raise OptionError(f"a dict of agents has the seats 0, 1 and so on for keys, not {quote([*spec])}")
        seats = range(len(spec))
        seated = [agent(spec[seat], simulations=simulations, temperature=temperature, dtype=dtype) for seat in seats]
        return Agent(" + ".join(each.name for each in seated), Recipe(partial(_by_seat, seated), seed))
    if is_actor(spec):
        if not is_plain:
            raise OptionError("simulations and a temperature are for an evaluator, not for an object with act(states)")
        name, actor = as_actor(spec)
        return Agent(name, Recipe(partial(ActorPlayer, actor=actor), seed))
    if not callable(spec):
        raise OptionError(f"an agent is a name, a weight file or a function, or has act(states), not {quote(spec)}")
    name = getattr(spec, "__name__", type(spec).__name__)
    if is_plain and not isinstance(spec, Network):
        return Agent(name, Recipe(partial(PolicyPlayer, policy=as_policy(name, spec), dtype=board_dtype(dtype)), seed))
    make = _evaluating(name, cast(Evaluator, spec), simulations, temperature, board_dtype(dtype))
    return Agent(name, Recipe(make, seed, trained_on=spec.game if isinstance(spec, Network) else None))


def bind(
    spec: AgentLike,
    game: Game,
    seed: int | np.random.Generator | None = None,
    *,
    dtype: DTypeLike = "int8",
    name: str | None = None,
    may_forfeit: bool = False,
) -> Player:
    """The agent as a player of this game, or an error if it cannot be one. It draws from a generator as it is."""
    made = agent(spec, dtype=dtype)
    recipe = recipe_of(made)
    seeds = [seed, recipe.seed] if isinstance(seed, int) and recipe.seed is not None else seed
    return recipe.make(made.name if name is None else name, game, np.random.default_rng(seeds), may_forfeit)


def _by_seat(agents: Sequence[Agent], name: str, game: Game, random: np.random.Generator, may_forfeit: bool) -> Player:
    seated = [bind(each, game, random, may_forfeit=may_forfeit) for each in agents]
    return SeatedPlayer(name, game, random, may_forfeit, seated)


def _named(name: Name, seed: int | None) -> Agent:
    text, kind, number, temperature = name
    if kind in baseline.NAMES:
        return Agent(text, Recipe(_evaluating(text, kind, number, temperature), seed, text))
    if is_weight_file(kind):
        network = load_weights(kind)
        return Agent(text, Recipe(_evaluating(text, network, number, temperature), seed, text, network.game))
    make, setting = _KINDS.get(kind, (None, None))
    if make is None and os.path.isdir(text):
        raise OptionError(f"agent {quote(text)} is a folder; name a file in it, such as weights.npz")
    if make is None or (setting is None and number is not None):
        raise unknown("agent", text, FORMS)
    if temperature not in (None, 0):
        raise OptionError(f"agent {quote(text)}: only a network or an evaluator has a temperature")
    if setting:
        field, highest = setting
        number = whole_number(f"agent {quote(text)}: the {field} after the colon", number, 1, highest)
        make = partial(make, **{field: number})
    return Agent(text, Recipe(make, seed, text))


def _evaluating(
    name: str, source: Evaluator | str, simulations: object, temperature: object, dtype: DTypeLike = "int8"
) -> Make:
    count, heat = (0 if setting is None else setting for setting in (simulations, temperature))
    if not isinstance(heat, int | float | np.integer | np.floating) or not 0 <= heat <= MAX_TEMPERATURE:
        cause = f"the temperature must be a number from 0 to {MAX_TEMPERATURE:,}, not {quote(heat)}"
        raise OptionError(f"agent {quote(name)}: {cause}")
    count = whole_number(f"agent {quote(name)}: the simulations", count, 0, search.MAX_SIMULATIONS)
    return partial(EvaluatorPlayer, source=source, simulations=count, temperature=float(heat), dtype=dtype)
