"""What a release promises, in a form that a later one can be compared with. It uses only the public API.

With a release on the module path, `python -m tests.release.pins` writes its samples to data/.
"""

import contextlib
import dataclasses
import hashlib
import importlib
import inspect
import io
import json
import pickle
import re
import shutil
import tempfile
import types
from pathlib import Path

import gymnasium
import numpy as np

import quarterturn as qt
from quarterturn.cli import main

DATA = Path(__file__).with_name("data")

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

MODULES = ("authoring", "turning_points_v0", "house_of_doors_v0", "adapters.gym")
MODULES_WITH_EXTRAS = {"adapters.sb3": "sb3_contrib", "adapters.openspiel": "pyspiel"}
# The members that the release's manual shows. A class that is not listed has all of its own.
MEMBERS = {
    "Game": "name version options players num_actions observation_shape start parse symmetries",
    "State": "game mover is_over winners returns scores legal_actions action_mask observation play action move "
    "diagram svg",
    "Batch": "reset step observe position random_actions game",
    "Record": "game start moves actions states truncated forfeit result __init__",
    "Agent": "act",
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


EPISODES = {"aec": aec_episodes, "batch": batch_episodes, "gymnasium": gymnasium_episodes}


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


def write_samples():
    import selfplay_ppo

    (DATA / "values.pickle").write_bytes(pickle.dumps({label: values(label) for label in GAMES}))
    large = [
        qt.game("turning_points", players=players, board=board) for players, board in ((2, "13x11"), (5, "hexagon:6"))
    ]
    states = [game.parse("b2E c2W k9E") for game in large]
    (DATA / "large_boards.pickle").write_bytes(pickle.dumps([(state, str(state)) for state in states]))
    pins = {
        "texts": {label: [str(value) for value in values(label)] for label in GAMES},
        "episodes": {kind: {label: digest(play(game_of(label))) for label in GAMES} for kind, play in EPISODES.items()},
        "names": {module: surface(module) for module in ("", *MODULES, *MODULES_WITH_EXTRAS)},
        "flags": {command: flags(command) for command in ("", "smoke", "arena", "solve", "replay", "play")},
    }
    for name, content in pins.items():
        lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in content.items())
        (DATA / f"{name}.json").write_text(f"{{\n{lines}\n}}\n")
    with tempfile.TemporaryDirectory() as folder:
        selfplay_ppo.train(selfplay_ppo.Settings(**CHECKPOINT_SETTINGS, steps=64, evaluations=1, out=folder))
        shutil.copy(Path(folder, "checkpoint.pt"), DATA / "checkpoint_v0.pt")


if __name__ == "__main__":
    write_samples()
