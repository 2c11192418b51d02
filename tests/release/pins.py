"""What a release promises, in a form that a later one can be compared with. It uses only the public API.

With a release on the module path, `python -m tests.release.pins COMMIT` writes its samples to a folder of that name.
"""

import contextlib
import dataclasses
import hashlib
import importlib
import inspect
import io
import json
import os
import pickle
import re
import shutil
import sys
import tempfile
import types
import warnings
from pathlib import Path

import gymnasium
import numpy as np

import quarterturn as qt
from quarterturn.adapters.gym import LearnerVectorEnv
from quarterturn.cli import main

RELEASES = FIRST, SECOND = [Path(__file__).with_name(commit) for commit in ("6b373ac", "8e88c29")]

GAMES = {
    "8x8": ("turning_points", {}),
    "4x4-margin": ("turning_points", {"board": "4x4", "reward": "margin"}),
    "three": ("turning_points", {"players": 3}),
    "four-holes": ("turning_points", {"players": 4, "board": "#..../.#.../....#", "reward": "margin"}),
    "six": ("turning_points", {"players": 6}),
    "doors": ("house_of_doors", {}),
    "doors-random": ("house_of_doors", {"size": 5, "push": "straight"}),
}
CHECKPOINT_SETTINGS = {"options": {"board": "3x2"}, "channels": 4, "blocks": 1, "games": 8, "horizon": 4}

RUN_SETTINGS = {"board": "3x2", "games": 8, "horizon": 4, "evaluations": 1, "evaluation_games": 2}
LEAGUE_SETTINGS = RUN_SETTINGS | {"channels": 4, "blocks": 1, "league": 0.5, "snapshots": 2}
TABLE_GAME = qt.game("house_of_doors", size=3, doors=2, push="straight")
COMMANDS = ("", "smoke", "arena", "solve", "replay", "play", "train", "exploit", "grade", "tablebase")

MODULES = ("", "authoring", "turning_points_v0", "house_of_doors_v0", "adapters.gym", "training")
EXTRAS = {  # what a module, or a kind of episode, needs
    "adapters.sb3": "sb3_contrib",
    "adapters.openspiel": "pyspiel",
    "adapters.torchrl": "torchrl",
    "adapters.jax": "jax",
    "jax": "jax",
}
# The members that the release's manual shows. A class that is not listed has all of its own.
MEMBERS = {
    "Game": "name version options players num_actions observation_shape start parse symmetries",
    "State": "game mover is_over winners returns scores legal_actions action_mask observation play action move "
    "diagram svg",
    "Batch": "reset step observe position random_actions game states",
    "Record": "game start moves actions states truncated forfeit result agents opening __init__",
    "Agent": "act probabilities",
    "Tablebase": "game positions census lookup lookup_actions sample",
}


def game_of(label):
    name, options = GAMES[label]
    return qt.game(name, **options)


def values(label):
    """A game, a position in the middle of it, its last one, and its record."""
    game, random = game_of(label), np.random.default_rng(0)
    states, actions = [game.start(7)], []
    while not states[-1].is_over and len(actions) < 200:
        actions.append(int(random.choice(states[-1].legal_actions())))
        states.append(states[-1].play(actions[-1]))
    return game, states[len(states) // 2 | 1], states[-1], qt.Record(states[0], tuple(actions))


def digest(parts):
    found = hashlib.sha256()
    for part in map(np.asarray, parts):
        found.update(f"{part.dtype}{part.shape}".encode() + (part.ravel() + 0).tobytes())  # + 0 turns -0.0 into 0.0
    return found.hexdigest()[:16]


def any_legal(masks, random):
    return (masks * (1 + random.random(masks.shape))).argmax(axis=-1)


def aec_episodes(game):
    env, random = qt.env(game, max_cycles=40), np.random.default_rng(1)
    for seed in (1, None):
        env.reset(seed=seed)
        for agent in env.agent_iter():
            seen, reward, terminated, truncated, _ = env.last()
            yield from (int(agent[-1]), *seen.values(), round(reward, 9), terminated, truncated)
            env.step(None if terminated or truncated else any_legal(seen["action_mask"], random))


def batch_episodes(game):
    games = qt.batch(game, 37, seed=2, max_cycles=40)
    yield from games.reset()
    for _ in range(170):
        yield from games.step(games.random_actions())


def gymnasium_episodes(game):
    name, random = f"quarterturn/{game.name.title().replace('_', '')}-v0", np.random.default_rng(3)
    env = gymnasium.make(name, opponent="greedy", max_cycles=20, **game.options)
    seen, _ = env.reset(seed=3)
    for _ in range(50):
        seen, reward, terminated, truncated, _ = env.step(any_legal(seen["action_mask"], random))
        yield from (*seen.values(), np.float32(reward), terminated, truncated)
        if terminated or truncated:
            seen, _ = env.reset()
    for opponent in ("random", "greedy"):
        envs = gymnasium.make_vec(name, 9, opponent=opponent, max_cycles=20, **game.options)
        seen, _ = envs.reset(seed=4)
        for _ in range(50):
            seen, rewards, terminated, truncated, _ = envs.step(any_legal(seen["action_mask"], random))
            yield from (*seen.values(), np.float32(rewards), terminated, truncated)


def parallel_episodes(game):
    """In the last, the mover waits, and so forfeits."""
    env, random = qt.parallel_env(game, max_cycles=40), np.random.default_rng(5)
    for seed, plays in ((5, True), (None, True), (None, False)):
        seen, _ = env.reset(seed=seed)
        while env.agents:
            actions = {name: any_legal(own["action_mask"], random) for name, own in seen.items()}
            with warnings.catch_warnings(action="ignore"):
                seen, *outcomes, _ = env.step(actions if plays else dict.fromkeys(actions, game.num_actions))
            yield from (array for own in seen.values() for array in own.values())
            yield from (np.float32(list(by_agent.values())) for by_agent in outcomes)


def jax_episodes(game):
    """From a fixed position, as a key need not draw the same start in every release. Row 0 ignores its mask."""
    import jax

    from quarterturn.adapters import jax as qj

    env, random = qj.make(game, starts=[game.start(7)], max_cycles=20), np.random.default_rng(6)
    state, step = jax.vmap(env.init)(jax.random.split(jax.random.key(6), 5)), jax.jit(jax.vmap(env.step))
    for _ in range(85):
        actions = any_legal(np.asarray(state.legal_action_mask), random)
        state = step(state, np.int32([0, *actions[1:]]))
        yield from (state.current_player, state.observation, state.legal_action_mask, np.round(state.rewards, 5))
        yield from (state.terminated, state.truncated)


def pooled_episodes(game):
    pool = {"opponent": ["random", "greedy", "mcts:5"], "opponent_weights": [1, 2, 1], "opening": 1}
    envs, random = LearnerVectorEnv(game, 9, max_cycles=20, **pool), np.random.default_rng(8)
    seen, _ = envs.reset(seed=8)
    for _ in range(50):
        seen, rewards, terminated, truncated, _ = envs.step(any_legal(seen["action_mask"], random))
        yield from (*seen.values(), np.float32(rewards), terminated, truncated)


def tournament_episodes(game):
    result = qt.tournament(game, ["random", "greedy", "mcts:5"], games=12, seed=9, opening=2, max_cycles=20)
    yield np.round(result.scores, 9)
    for played in (played for match in result.matches for played in match.games):
        yield from (played.seating, np.round(played.returns, 9), np.int64(played.winners), played.record.actions)


EPISODES = {
    "aec": aec_episodes,
    "batch": batch_episodes,
    "gymnasium": gymnasium_episodes,
    "parallel": parallel_episodes,
    "jax": jax_episodes,
    "pooled": pooled_episodes,
    "tournament": tournament_episodes,
}


def many_states(label):
    return qt.States(values(label)[-1].states())


def record_with_agents():
    return dataclasses.replace(values("three")[-1], agents=("greedy", "runs/a b/weights.npz", "José"), opening=4)


def table_answers():
    table = qt.tablebase(TABLE_GAME)
    states = table.sample(200, value=None, seed=0)
    return digest([table.census, states.observations(), *table.lookup(states), *table.lookup_actions(states)])


def network_answers(path):
    network = qt.load_weights(path)
    states = qt.States([network.game.start(), network.game.parse("a1N b2E c1W")])
    return np.hstack(network(states.observations(), states.action_masks()))


def result_members():
    """What can be read from the results of calls."""
    game = qt.game("turning_points", board="2x2")
    match = qt.match(game, ["random"] * 2, 2)
    results = [match, match.games[0], qt.tournament(game, ["random"] * 2, 2), qt.exploitability(game, "random")]
    results += [qt.solve(game.start()), qt.grade(game, "random", 5), qt.exam("house_of_doors")]
    results += [qt.dataset(match.games[0].record)]
    return {type(result).__name__: [name for name in dir(result) if name[0] != "_"] for result in results}


def parameters(function):
    """Each as its name, its kind and its default."""
    if not callable(function) or isinstance(function, type | types.GenericAlias):
        return None
    return [
        [each.name, each.kind.name, None if each.default is each.empty else repr(each.default)]
        for each in inspect.signature(function).parameters.values()
    ]


def surface(module_name):
    module, found = importlib.import_module(f"quarterturn.{module_name}".rstrip(".")), {}
    for name in module.__all__:
        found[name] = parameters(value := getattr(module, name))
        if isinstance(value, type) and name != "kernel":
            ours = [kind for kind in value.__mro__ if kind.__module__.startswith("quarterturn")]
            own = {member for kind in ours for member in vars(kind) if member[0] != "_" or member == "__init__"}
            own |= {field.name for field in dataclasses.fields(value)} if dataclasses.is_dataclass(value) else set()
            for member in MEMBERS[name].split() if name in MEMBERS else sorted(own):
                found[f"{name}.{member}"] = parameters(getattr(value, member, None))
    return found


def flags(command):
    with contextlib.redirect_stdout(io.StringIO()) as output, contextlib.suppress(SystemExit):
        main([*command.split(), "--help"])
    return sorted(set(re.findall(r"(?<![\w-])--\w[\w-]*", output.getvalue())))


def write_runs(folder):
    from quarterturn import training
    from tests.training.modules import Mine

    with tempfile.TemporaryDirectory() as scratch:
        training.train("turning_points", out=f"{scratch}/run", steps=128, **LEAGUE_SETTINGS)
        shutil.copytree(f"{scratch}/run", folder / "run", ignore=shutil.ignore_patterns("events.*", "*.png"))
        training.train("turning_points", out=f"{scratch}/own", steps=64, network=Mine, snapshots=0, **RUN_SETTINGS)
        shutil.copy(f"{scratch}/own/weights.onnx", folder)


def write_samples(folder):
    folder.mkdir()
    write_runs(folder)
    os.environ["QUARTERTURN_TABLES"] = str(folder)
    qt.tablebase(TABLE_GAME, build=True)
    (folder / "record.txt").write_text(str(record_with_agents()))
    large = [
        qt.game("turning_points", players=players, board=board) for players, board in ((2, "13x11"), (5, "hexagon:6"))
    ]
    pickles = {
        "values": {label: values(label) for label in GAMES},
        "large_boards": [(state, str(state)) for state in (game.parse("b2E c2W k9E") for game in large)],
        "states": {label: many_states(label) for label in GAMES},
        "record": record_with_agents(),
    }
    for name, content in pickles.items():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(content))
    networks = {name: network_answers(folder / name).tolist() for name in ("run/weights.npz", "weights.onnx")}
    pins = {
        "texts": {label: [str(value) for value in values(label)] for label in GAMES},
        "episodes": {kind: {label: digest(play(game_of(label))) for label in GAMES} for kind, play in EPISODES.items()},
        "names": {module: surface(module) for module in (*MODULES, *EXTRAS) if module not in EPISODES},
        "results": result_members(),
        "flags": {command: flags(command) for command in COMMANDS},
        "answers": {"table": table_answers(), **networks},
    }
    for name, content in pins.items():
        lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in content.items())
        (folder / f"{name}.json").write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    write_samples(Path(__file__).with_name(sys.argv[1]))
