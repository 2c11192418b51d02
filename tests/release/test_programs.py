"""A program that follows the last release's manual keeps working, or CHANGELOG.md says how to upgrade it."""

import re

import gymnasium
import numpy as np
import pytest

import quarterturn as qt
from tests.processes import ROOT
from tests.release import pins, surface
from tests.release.breaks import BREAKS, CHANGES, UPGRADES
from tests.release.pins import LAST, pinned
from tests.test_docs import PAGES, blocks, code, run_page

NEEDS = {
    "sb3": ["sb3_contrib"],
    "openspiel": ["pyspiel"],
    "torchrl": ["torchrl"],
    "jax": ["jax"],
    "training_results": ["torch", "tensorboard", "matplotlib"],
}
MANUAL = sorted(LAST.glob("manual/*.md"))


def entries(name):
    """Those of that file, as the parameters `key` and `released`."""
    found = []
    for key, value in pinned(LAST, name).items():
        needs = NEEDS.get(key.rpartition(".")[2], [])
        marks = [pytest.mark.extra(*needs), pytest.mark.slow] if needs else []
        found.append(pytest.param(key, value, marks=marks, id=key))
    return pytest.mark.parametrize(("key", "released"), found)


def losses(place, released):
    """Each name that is gone, and each parameter that a call can no longer pass as it did."""
    holders = surface.holders(place)
    for name, parameters in released.items():
        first, _, member = name.partition(".")
        if first not in holders or (member and not surface.has(holders[first], member)):
            yield name if first in holders else first
        elif parameters is not None:
            holder = holders[first]
            now = surface.parameters(getattr(holder, member) if member else holder)
            yield from (f"{name}({parameter})" for parameter in surface.broken_calls(parameters, now))


@entries("names")
def test_names_remain_and_take_their_arguments(key, released):
    assert set(losses(key, released)) - BREAKS.keys() == set()


@pytest.mark.parametrize(("kind", "member"), [(qt.State, "mover"), (qt.Game, "players"), (qt.Record, "states")])
def test_a_lost_member_is_noticed(kind, member, monkeypatch):
    monkeypatch.delattr(kind, member)
    assert f"{kind.__name__}.{member}" in losses("quarterturn", pinned(LAST, "names")["quarterturn"])


@pytest.mark.parametrize(
    ("now", "broken"),
    [
        (lambda a, b=2, new=0, *, c=3, **more: 0, []),
        (lambda a=0, b=0, c=0, **more: 0, []),
        (lambda b, a=0, *, c=0, **more: 0, ["a", "b"]),
        (lambda a, *, b=0, c=0, **more: 0, ["b"]),
        (lambda a, b=0, **more: 0, ["c"]),
        (lambda a, b=0, *, c=0, new: 0, ["**", "new"]),
    ],
)
def test_a_broken_call_is_noticed(now, broken):
    released = surface.parameters(lambda a, b=0, *, c=0, **more: 0)
    assert surface.broken_calls(released, surface.parameters(now)) == broken


@entries("flags")
def test_commands_keep_their_flags(key, released):
    assert {f"{key} {flag}" for flag in set(released) - set(surface.flags(key))} - BREAKS.keys() == set()


@entries("episodes")
def test_version_0_plays_as_it_did(key, released):
    play, _ = pins.EPISODES[key]
    assert {label: pins.digest(play(pins.game_of(label))) for label in released} == released


@pytest.mark.filterwarnings("ignore:.* forfeits")
def test_the_defaults_that_the_manual_states_hold():
    assert str(qt.game("turning_points")) == "turning_points_v0(players=2, board='8x8', seats=('S', 'N'), reward='win')"
    assert qt.game("turning_points", players=3).options["board"] == "hexagon:4"
    doors = qt.game("house_of_doors")
    assert (doors.version, doors.options["push"], doors.options["size"]) == (0, "sweep", 4)
    assert doors.start() == doors.parse("a1 d4 b2S c2S b2W c2E b3W c3E b3N c3N")

    (env := qt.env(doors)).reset()
    assert env.last()[0]["observation"].dtype == env.last()[0]["action_mask"].dtype == np.int8
    with pytest.raises(qt.IllegalMove):
        env.step("a1S")
    for count in range(100):  # rounds
        assert not any(env.truncations.values()), count
        for move in ("a1N", "a2S", "d4S", "d3N"):
            env.step(move)
    assert all(env.truncations.values())

    (parallel := qt.parallel_env(doors)).reset()
    assert parallel.step(dict.fromkeys(parallel.agents, doors.start().action("a1S")))[1]["player_0"] == -1
    (learner := gymnasium.make("quarterturn/HouseOfDoors-v0", seat=0)).reset()
    assert learner.step(doors.start().action("a1S"))[1:3] == (-1, True)


def program(page):
    return [line for block in blocks(page) for line in code(block)]


def changed_pages():
    """A program that today's manual still begins with is run there."""
    today = {page.name: program(page) for page in PAGES}
    for page in MANUAL:
        if (released := program(page)) != today.get(page.name, [])[: len(released)]:
            extras = {module for block in blocks(page) for module in block.extras}
            yield pytest.param(page, id=page.name, marks=pytest.mark.extra(*extras))


@pytest.mark.slow
@pytest.mark.parametrize("page", list(changed_pages()))
def test_the_programs_of_the_manual_run(page, tmp_path):
    text = page.read_text(encoding="utf-8").replace("steps=100_000", "steps=2048")  # which saves a minute
    for old, new in ((old, new) for name, old, new, _ in UPGRADES if name == page.name):
        assert old in text
        text = text.replace(old, new)
    (tmp_path / page.name).write_text(text, encoding="utf-8")
    run_page(tmp_path / page.name, tmp_path, with_extras=True)


def test_each_break_has_its_upgrade_step():
    changelog = re.sub(r"\s+", " ", (ROOT / "CHANGELOG.md").read_text(encoding="utf-8"))
    steps = [*BREAKS.values(), *CHANGES.values(), *(words for *_, words in UPGRADES)]
    assert [words for words in steps if words not in changelog] == []
