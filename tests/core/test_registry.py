import json

import numpy as np
import pytest

import quarterturn as qt
from quarterturn.authoring import Definition
from tests import toy
from tests.processes import python


def test_the_built_in_games():
    assert qt.game_names() == ("turning_points", "house_of_doors")


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("turning_point", {}, "did you mean 'turning_points'"),
        ("House of Doors", {}, "did you mean 'house_of_doors'"),
        (None, {}, "unknown game None"),
        (np.arange(2), {}, "unknown game"),
        ("turning_points", {"player": 3}, "did you mean 'players'"),
        ("turning_points", {"version": 1}, "no version 1; this release has 0"),
        (qt.game("turning_points"), {"players": 3}, "already has its options"),
    ],
)
@pytest.mark.parametrize("make", [qt.game, qt.env, lambda name, **options: qt.batch(name, 1, **options)])
def test_unknown_games_and_options(make, name, options, cause):
    with pytest.raises(qt.OptionError, match=cause):
        make(name, **options)


def test_a_registered_game_has_everything_and_leaves_nothing_behind():
    with toy.registered():
        assert qt.game_names()[-1] == "pebbles"
        qt.check("pebbles", players=3)
        assert qt.env("pebbles", players=4).possible_agents[-1] == "player_3"
    assert "pebbles" not in qt.game_names()
    qt.check("house_of_doors", games=1)


def test_no_version_means_version_0_even_when_there_is_a_later_one():
    later = type("Later", (toy.Pebbles,), {"version": 1})
    with toy.registered(), toy.registered(later):
        assert (qt.game("pebbles").version, qt.game("pebbles", version=1).version) == (0, 1)
        assert qt.game_names().count("pebbles") == 1


@pytest.mark.parametrize(
    ("definition", "cause"),
    [
        (toy.Pebbles(), "subclass of Definition"),
        (type("Game", (toy.Pebbles,), {"name": "turning_points"}), "already registered"),
        (type("Game", (toy.Pebbles,), {"name": "../up"}), "lower-case letters"),
        (type("Game", (toy.Pebbles,), {"version": -1}), "version"),
        (type("Game", (toy.Pebbles,), {"kernels": None}), "lacks these @kernel functions: start, is_legal"),
        (type("Game", (Definition,), {"name": "bare", "kernels": toy.Pebbles.kernels}), "lacks these methods"),
    ],
)
def test_a_bad_definition_is_refused(definition, cause):
    with pytest.raises(qt.OptionError, match=cause):
        qt.register(definition)
    assert len(qt.game_names()) == 2


@pytest.mark.slow
def test_commands_find_games_by_entry_point_and_outlive_a_broken_one(tmp_path):
    (info := tmp_path / "more_games-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: more-games\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        "[quarterturn.games]\ngone = uninstalled:Game\npebbles = tests.toy:Pebbles\n"
    )
    script = "from quarterturn.cli import main; main('smoke pebbles --heap 7 --games 5 --json'.split())"
    assert json.loads(python(script, path=[tmp_path]))["results"][0]["options"]["heap"] == "7"
