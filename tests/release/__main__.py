"""Pin a release: with its package on the module path, `python -m tests.release COMMIT CHECKOUT` fills that folder."""

import functools
import inspect
import json
import os
import pickle
import pkgutil
import re
import shutil
import sys
import tempfile
from pathlib import Path

import quarterturn as qt
from quarterturn import cli, training
from quarterturn.jit.compiler import Kernel
from tests.release import pins, surface
from tests.test_docs import BLOCK
from tests.training.modules import Mine

SHORT = {"games": 8, "horizon": 4, "evaluations": 1, "evaluation_games": 2, "snapshots": 0, "steps": 128}
NETWORK = {"channels": 4, "blocks": 1}
MADE_BY_CALLS = ("Agent", "Batch", "Env", "Game", "State", "Tablebase")  # so their constructors are no promise
INNER_MEMBERS = r"Agent\.(?!name$|act$|probabilities$).*|Record\.(end|interruption)"  # their source says so


def write_runs(folder, scratch):
    train = functools.partial(training.train, "turning_points", board="3x2", **SHORT)
    train("ppo", out=scratch / "run", league=0.5, snapshots=2, measure=lambda _: {"my figure": 0.25}, **NETWORK)
    shutil.copytree(scratch / "run", folder / "run", ignore=shutil.ignore_patterns("events.*", "*.png", ".lock"))
    train("ppo", out=scratch / "own", network=Mine)
    shutil.copy(scratch / "own/weights.onnx", folder)
    (folder / "checkpoints").mkdir()
    for algorithm, more in {
        "alphazero": {"simulations": 2},
        "lookahead": {"board": "6x6"},  # which has stages
        "playouts": {},
        "tablebase": {"positions": 200},
    }.items():
        train(algorithm, out=scratch / algorithm, **NETWORK | more)
        shutil.copy(scratch / algorithm / "checkpoint.pt", folder / f"checkpoints/{algorithm}.pt")


def write_manual(folder, checkout):
    """The blocks of each page that has a program or a command, without the prose."""
    folder.mkdir()
    for page in [checkout / "README.md", *checkout.glob("docs/*.md")]:
        text, parts, end = page.read_text(encoding="utf-8"), [], 0
        for block in BLOCK.finditer(text):
            is_output = block[2] == "text" and text[end : block.start()] == "\n\n"
            if block[2] in ("python", "console", "sh") or is_output:
                parts.append(block[0])
            end = block.end()
        if parts:
            (folder / page.name).write_text("\n\n".join(parts) + "\n", encoding="utf-8")


def names(place):
    """Each name that the reference shows, with its parameters if it can be called."""
    holders, found = surface.holders(place), {}
    if "results" not in place:
        module = pkgutil.resolve_name(place)
        own = [name for name, value in holders.items() if getattr(value, "__module__", None) == module.__name__]
        holders = {name: holders[name] for name in getattr(module, "__all__", own)}
    for name, holder in holders.items():
        kind = type(holder) if "results" in place else holder
        is_ours = getattr(kind, "__module__", "").startswith("quarterturn")
        is_called = inspect.isfunction(holder) or isinstance(holder, Kernel)
        is_made = is_ours and isinstance(holder, type) and name not in MADE_BY_CALLS
        found[name] = surface.parameters(holder) if is_called or (is_made and "Error" not in name) else None
        if is_ours and isinstance(kind, type):
            ours = [each for each in kind.__mro__ if each.__module__.startswith("quarterturn")]
            found |= {f"{name}.{member}": None for member in surface.attributes(kind)}
            for member, value in (entry for each in reversed(ours) for entry in vars(each).items()):
                is_code = inspect.isfunction(value) or isinstance(value, property | functools.cached_property)
                if member[0] != "_" and is_code and value.__doc__:
                    found[f"{name}.{member}"] = surface.parameters(value) if inspect.isfunction(value) else None
    return {name: value for name, value in found.items() if not re.fullmatch(INNER_MEMBERS, name)}


def places(checkout):
    """A module that `authoring` holds is public by that name alone."""
    stubs = "".join(path.read_text(encoding="utf-8") for path in sorted(checkout.glob("docs/reference/*.rst")))
    for module in re.findall(r"automodule:: ([\w.]+)", stubs):
        is_held = re.match(r"quarterturn\.(core|jit|drawing)\.", module)
        if not module.endswith(("rllib", "benchmarl")):  # each needs an environment of its own
            yield f"quarterturn.authoring:{module.rpartition('.')[2]}" if is_held else module
    yield from ("results", "training_results")


def write_samples(folder, checkout):
    folder.mkdir()
    os.environ["QUARTERTURN_TABLES"] = str(folder)
    for game in pins.TABLE_GAMES.values():
        qt.tablebase(game, build=True)
    with tempfile.TemporaryDirectory() as scratch:
        write_runs(folder, Path(scratch))
    write_manual(folder / "manual", checkout)
    (folder / "record.txt").write_text(str(pins.record_with_agents()))
    large = [
        qt.game("turning_points", players=players, board=board) for players, board in ((2, "13x11"), (5, "hexagon:6"))
    ]
    pickles = {
        "values": {label: pins.values(label) for label in pins.GAMES},
        "large_boards": [(state, str(state)) for state in (game.parse("b2E c2W k9E") for game in large)],
        "states": {label: pins.many_states(label) for label in ("teams-drawn-holes", "doors")},
        "record": pins.record_with_agents(),
    }
    for name, content in pickles.items():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(content))
    commands = ["", *(module.name for module in pkgutil.iter_modules(cli.commands.__path__))]
    tables = {name: pins.table_answers(game) for name, game in pins.TABLE_GAMES.items()}
    networks = {name: pins.network_answers(folder / name).tolist() for name in ("run/weights.npz", "weights.onnx")}
    for name, content in {
        "texts": {label: [str(value) for value in pins.values(label)] for label in pins.GAMES},
        "episodes": {
            kind: {label: pins.digest(play(pins.game_of(label))) for label in labels}
            for kind, (play, labels) in pins.EPISODES.items()
        },
        "names": {place: names(place) for place in places(checkout)},
        "flags": {command: surface.flags(command) for command in commands},
        "answers": tables | networks | {"rows": [row | {"run": ""} for row in training.read_runs(folder / "run")]},
    }.items():
        lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in content.items())
        (folder / f"{name}.json").write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    write_samples(Path(__file__).with_name(sys.argv[1]), Path(sys.argv[2]))
