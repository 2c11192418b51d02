"""The public names as a program meets them: that they exist, and how they may be called."""

import contextlib
import dis
import inspect
import io
import pkgutil
import re
import tempfile

import quarterturn as qt
from quarterturn.cli import main
from quarterturn.jit.compiler import Kernel
from tests.release.pins import SECOND

SMALL = qt.game("turning_points", board="2x2")


def results():
    """The modules of these classes are not public, so a program has them only from calls."""
    match, grade = qt.match(SMALL, ["random"] * 2, 2), qt.grade(SMALL, "random", 40)
    (batch := qt.batch(SMALL, 1)).reset()
    return {
        "GameEnv": qt.env(SMALL),
        "ParallelGameEnv": qt.parallel_env(SMALL),
        "Match": match,
        "PlayedGame": match.games[0],
        "Tournament": qt.tournament(SMALL, ["random"] * 2, 2),
        "Grade": grade,
        "Blunder": grade.blunders[0],
        "Exam": qt.exam("house_of_doors"),
        "Exploitability": qt.exploitability(SMALL, "random"),
        "Solution": qt.solve(SMALL.start()),
        "Found": qt.search(batch, lambda _, masks: (masks, [[0, 0]] * len(masks)), simulations=2),
        "Network": qt.load_weights(SECOND / "run/weights.npz"),
        "Dataset": qt.dataset(match.games[0].record),
        "Symmetry": SMALL.symmetries[0],
    }


def training_results():
    from quarterturn import training

    with tempfile.TemporaryDirectory() as out:
        short = {"steps": 64, "games": 8, "evaluations": 1, "evaluation_games": 2, "snapshots": 0}
        run = training.train(SMALL, "ppo", against="random", out=out, **short)
    return {"Run": run, "Gain": run.gain}


def holders(place):
    """By name, each thing of a public module, or each kind of result."""
    if place in ("results", "training_results"):
        return globals()[place]()
    module = pkgutil.resolve_name(place)
    return {name: getattr(module, name) for name in dir(module) if name[0] != "_"}


def attributes(kind):
    """Those that the docstrings of a class, and of its parents, list."""
    ours = (each for each in kind.__mro__ if each.__module__.startswith("quarterturn"))
    sections = (re.search(r"Attributes:\n((?: +.*\n?)+)", inspect.cleandoc(each.__doc__ or "")) for each in ours)
    return [name for section in sections if section for name in re.findall(r"^ {4}(\w+):", section[1], re.M)]


def has(holder, member):
    """Where there is only a class, it may declare the member, or set it in its constructor."""
    found = set(dir(holder))
    for each in holder.__mro__ if isinstance(holder, type) else ():
        found |= inspect.get_annotations(each).keys()
        if inspect.isfunction(each.__init__):
            found |= {step.argval for step in dis.get_instructions(each.__init__) if step.opname == "STORE_ATTR"}
    return member in found


def parameters(function):
    """As in a signature, with `=` after each that may be left out. A default counts only where the manual states it."""
    function = function.function if isinstance(function, Kernel) else function
    found = []
    for each in inspect.signature(function).parameters.values():
        if each.kind is each.KEYWORD_ONLY and not any(name[0] == "*" for name in found):
            found.append("*")
        stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind, "")
        found.append(stars + each.name + "=" * (each.default is not each.empty))
    return [name for name in found if name != "self"]


def broken_calls(released, now):
    """The parameters for which a call that was right no longer is."""

    def places(names):
        return [
            name.rstrip("=") for name in names[: next((at for at, name in enumerate(names) if name[0] == "*"), None)]
        ]

    moved = [name for at, name in enumerate(places(released)) if places(now)[at : at + 1] != [name]]
    gone = [name.rstrip("=") for name in released if name[0] != "*" and name not in now and f"{name}=" not in now]
    required = [name for name in now if name[0] != "*" and name[-1] != "=" and name not in released]
    closed = ["**"] * (any(name[:2] == "**" for name in released) and not any(name[:2] == "**" for name in now))
    return sorted({*moved, *gone, *required, *closed})


def flags(command):
    with contextlib.redirect_stdout(io.StringIO()) as output, contextlib.suppress(SystemExit):
        main([*command.split(), "--help"])
    return sorted(set(re.findall(r"(?<![\w-])--\w[\w-]*", output.getvalue())))
