"""Counts and whole games from an implementation that is neither the package's nor the one in tests/reference."""

from collections import Counter

import pytest

import quarterturn as qt
from tests import reference
from tests.samples import lines


@pytest.mark.parametrize("line", lines("counts.jsonl"), ids=lambda line: f"{line['game']} {line['options']}")
def test_paths_and_positions_at_each_depth(line):
    level = Counter([qt.game(line["game"], **line["options"]).start()])
    for expected in zip(line["paths"], line["positions"], strict=True):
        level, parents = Counter(), level
        for state, paths in parents.items():
            for action in state.legal_actions():
                level[state.play(action)] += paths
        assert (level.total(), len(level)) == expected


@pytest.mark.parametrize("line", lines("games.jsonl"))
def test_whole_games(line):
    game = qt.game(line["game"], **line["options"])
    state, plain = game.start(), reference.position(line["game"], **line["options"])
    for move, count in zip(line["moves"].split(), line["legal_counts"], strict=True):
        assert len(state.legal_actions()) == len(plain.moves()) == count
        state, plain = state.play(move), plain.play(move)
    assert state == game.parse(line["position"]) == game.parse(str(plain))
    assert state.returns == pytest.approx(line["returns"], abs=1e-4)
    assert plain.returns == pytest.approx(line["returns"], abs=1e-4)
