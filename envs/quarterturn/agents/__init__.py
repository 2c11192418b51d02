"""Opponents, by name or from a user's own code."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias, cast

import numpy as np
from numpy.typing import DTypeLike

from quarterturn.agents import mcts, search
from quarterturn.agents.alphabeta import AlphaBetaAgent
from quarterturn.agents.base import Agent, Evaluator, Policy, RandomAgent
from quarterturn.agents.by_seat import SeatedAgent, TeamAgent
from quarterturn.agents.evaluators import FunctionAgent, NetworkAgent
from quarterturn.agents.greedy import GreedyAgent
from quarterturn.agents.names import Name, is_weight_file
from quarterturn.agents.own import Actor, ActorAgent, PolicyAgent, is_actor
from quarterturn.agents.perfect import PerfectAgent
from quarterturn.core.errors import OptionError, quote, unknown, whole_number
from quarterturn.core.game import Game
from quarterturn.networks import baseline
from quarterturn.networks.network import Network
from quarterturn.networks.weights import load_weights
from quarterturn.solving.alphabeta import MAX_DEPTH

AgentLike: TypeAlias = str | os.PathLike[str] | Agent | Actor | type[Actor] | Policy | Mapping[int, "AgentLike"]
TeamLike: TypeAlias = AgentLike | Sequence[AgentLike]

MAX_TEMPERATURE = 1000
FORMS = ("random", "greedy", "mcts:N", "alphabeta:D", "perfect", *baseline.NAMES, "FILE.npz", "FILE.onnx")

# The agents with no evaluator: what makes one, and the meaning and range of the number after its colon.
_MAKERS: dict[str, tuple[Callable[..., Agent], tuple[str, int, int] | None]] = {
    "random": (RandomAgent, None),
    "greedy": (GreedyAgent, None),
    "mcts": (mcts.MctsAgent, ("simulations", 1, mcts.MAX_SIMULATIONS)),
    "alphabeta": (AlphaBetaAgent, ("depth", 1, MAX_DEPTH)),
    "perfect": (PerfectAgent, None),
}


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
              or the path of an `.npz` or `.onnx` file. A network takes `:SIMULATIONS` and `@TEMPERATURE` after it.
            - A policy, which is a function from `(observations, masks)` to one action id for each row.
            - An evaluator, which gives `(priors, values)` instead. It needs `simulations` or a `temperature`.
            - An object or a class with `act(states)`, which gets a `States` and gives an id or a move's text for each.
              It may have a `name`, and `probabilities(states)`, without which it is taken to be deterministic.
            - A dict of any of these by seat, or an `Agent`, which is returned as it is.
        seed: for the agent's random choices.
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
            raise spec.error("it has its settings already; make another from its name or function", OptionError)
        return spec
    if isinstance(spec, str | os.PathLike):
        made = _named(Name.read(os.fspath(spec)).with_settings(simulations, temperature), seed)
        made.recipe = made.name
        return made
    if isinstance(spec, Mapping):
        if not spec or set(spec) != set(range(len(spec))):
            raise OptionError(f"a dict of agents has the seats 0, 1 and so on for keys, not {quote([*spec])}")
        seats = range(len(spec))
        return SeatedAgent(
            seed, [agent(spec[seat], simulations=simulations, temperature=temperature, dtype=dtype) for seat in seats]
        )
    if is_actor(spec):
        if not is_plain:
            raise OptionError("simulations and a temperature are for an evaluator, not for an object with act(states)")
        return ActorAgent(seed, spec)
    if not callable(spec):
        raise OptionError(f"an agent is a name, a weight file or a function, or has act(states), not {quote(spec)}")
    name = getattr(spec, "__name__", type(spec).__name__)
    if isinstance(spec, Network):
        return NetworkAgent(name, seed, *_settings(name, simulations, temperature), spec)
    if is_plain:
        return PolicyAgent(name, seed, spec, dtype)
    return FunctionAgent(name, seed, *_settings(name, simulations, temperature), cast(Evaluator, spec), dtype)


def team_agent(game: Game, spec: TeamLike, seed: int | None, dtype: DTypeLike) -> Agent:
    """One agent for a whole team, which may be given as one for each of its seats."""
    if isinstance(spec, str) or not isinstance(spec, Sequence):
        return agent(spec, seed, dtype=dtype)
    if len(spec) != (seats := len(game.teams[0])):
        raise OptionError(
            f"a team here has {seats} seat{'s' * (seats > 1)}, so it takes one agent or that many, not {quote(spec)}"
        )
    made = {id(member): agent(member, dtype=dtype) for member in spec}
    return TeamAgent(seed, game, [made[id(member)] for member in spec])


def _named(name: Name, seed: int | None) -> Agent:
    text, kind, number, temperature = name
    if is_weight_file(kind):
        return NetworkAgent(text, seed, *_settings(text, number, temperature), load_weights(kind))
    if kind in baseline.NAMES:
        return NetworkAgent(text, seed, *_settings(text, number, temperature), kind)
    make, setting = _MAKERS.get(kind, (None, None))
    if make is None and os.path.isdir(text):
        raise OptionError(f"agent {quote(text)} is a folder; name a file in it, such as weights.npz")
    if make is None or (setting is None and number is not None):
        raise unknown("agent", text, FORMS)
    if temperature not in (None, 0):
        raise OptionError(f"agent {quote(text)}: only a network or an evaluator has a temperature")
    if setting is None:
        return make(text, seed)
    what, low, high = setting
    return make(text, seed, whole_number(f"agent {quote(text)}: the {what} after the colon", number, low, high))


def _settings(name: str, simulations: object, temperature: object) -> tuple[int, float]:
    """An evaluator's, checked."""
    count, heat = (0 if setting is None else setting for setting in (simulations, temperature))
    if not isinstance(heat, int | float | np.integer | np.floating) or not 0 <= heat <= MAX_TEMPERATURE:
        cause = f"the temperature must be a number from 0 to {MAX_TEMPERATURE:,}, not {quote(heat)}"
        raise OptionError(f"agent {quote(name)}: {cause}")
    return whole_number(f"agent {quote(name)}: the simulations", count, 0, search.MAX_SIMULATIONS), float(heat)
