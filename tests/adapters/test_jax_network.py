"""The built-in network is the same in JAX, on the way in and on the way out."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

import quarterturn as qt
from quarterturn.networks import boards
from quarterturn.networks.baseline import baseline
from tests.processes import ROOT
from tests.samples import GAMES, walk

pytestmark = [pytest.mark.extra("jax"), pytest.mark.slow]

SHIPPED = sorted(ROOT.glob("envs/quarterturn/games/*/baselines/**/*.npz"))
SMALL = qt.game("turning_points", board="4x4")


def assert_same(jax, game, ours, parameters, apply):
    observations = qt.States(walk(game.start(0), 0, 24)).observations()
    logits, values = ours._outputs(observations.astype(np.float32))
    jax_logits, jax_values = jax.jit(apply)(parameters, observations.astype(bool))
    assert_allclose(jax_logits, logits, rtol=1e-6, atol=1e-4)  # some pass 100, where a float32 has steps of 1e-5
    assert_allclose(jax_values, values, rtol=0, atol=1e-4)
    assert min(np.ptp(logits), np.ptp(values)) > 0.01


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: "/".join(path.parts[-4:]))
def test_every_shipped_network_gives_our_logits_and_values(jax, qj, path):
    ours = qt.load_weights(path)
    assert_same(jax, ours.game, ours, *qj.network(ours.game, path))


@pytest.mark.parametrize(
    ("name", "game"),
    [("baseline_v1", qt.game("turning_points", board="5x3")), ("baseline", qt.game("house_of_doors", size=5))],
)
def test_a_baseline_borrows_a_board_as_an_agent_does(jax, qj, name, game):
    with pytest.warns(UserWarning, match="trained on"):
        ours = boards.fitted(baseline(name, game), game)
    with pytest.warns(UserWarning, match="trained on"):
        assert_same(jax, game, ours, *qj.network(game, name))


@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize("name", ["teams-holes", "doors-random"])
def test_a_new_network_plays_at_random_and_once_changed_is_saved_as_it_is(jax, qj, name, dense, tmp_path):
    game, random = GAMES[name], np.random.default_rng(0)
    parameters, apply = qj.network(game, key=jax.random.key(0), channels=8, blocks=1, dense=dense)
    assert not any(np.any(output) for output in jax.jit(apply)(parameters, game.start(0).observation()))
    parameters = jax.tree.map(lambda leaf: np.asarray(leaf) + random.normal(0, 0.2, leaf.shape), parameters)
    qt.save_weights(tmp_path / "mine.npz", game, parameters)
    assert_same(jax, game, qt.load_weights(tmp_path / "mine.npz"), parameters, apply)


def test_it_takes_any_leading_axes_and_every_parameter_has_a_gradient(jax, qj):
    parameters, apply = qj.network(SMALL, "baseline")
    boards = qt.States(walk(SMALL.start(), 0)).observations()[:6].reshape(2, 3, *SMALL.observation_shape)
    logits, values = jax.jit(apply)(parameters, boards)
    assert (logits.shape, values.shape) == ((2, 3, 64), (2, 3, 2))
    assert_allclose(jax.jit(jax.vmap(apply, (None, 0)))(parameters, boards[1])[0], logits[1], atol=1e-4)
    gradients = jax.jit(jax.grad(lambda parameters: sum(part.sum() for part in apply(parameters, boards))))(parameters)
    assert all(np.isfinite(leaf).all() and np.any(leaf) for leaf in gradients.values())


def test_it_asks_an_accelerator_for_float32_unless_the_user_chooses(jax, qj):
    parameters, apply = qj.network(SMALL, "baseline")

    def precisions():
        text = jax.jit(apply).lower(parameters, SMALL.start().observation()).as_text()
        return set(re.findall("HIGHEST|DEFAULT", text))

    assert precisions() == {"HIGHEST"}
    with jax.default_matmul_precision("bfloat16"):
        assert "HIGHEST" not in precisions()


def test_wrong_weights_and_shapes_are_refused_with_their_cause(jax, qj, tmp_path):
    key, dense, three = jax.random.key(0), tmp_path / "dense.npz", qt.game("turning_points", players=3, board="4x4")
    parameters, apply = qj.network(SMALL, key=key, channels=4, blocks=0, dense=True)
    qt.save_weights(dense, SMALL, parameters)
    board = SMALL.start().observation()
    for call, cause in [
        (lambda: qj.network(qt.game("house_of_doors"), dense), "are for turning_points_v0, not house_of_doors"),
        (lambda: qj.network(three, dense), "players=2, not 3"),
        (lambda: qj.network(qt.game("turning_points"), dense), "only the built-in network's convolutions"),
        (lambda: qj.network(three, "baseline_v2"), "none ships"),
        (lambda: qj.network(SMALL, tmp_path / "none.npz"), "cannot open"),
        (lambda: qj.network(SMALL, "greedy"), "only baselines and .npz files"),
        (lambda: qj.network(SMALL, "mine.onnx"), "only baselines and .npz files"),
        (lambda: qj.network(SMALL, key), "only baselines and .npz files"),
        (lambda: qj.network(SMALL), "either weights or a key"),
        (lambda: qj.network(SMALL, "baseline", key=key), "either weights or a key"),
        (lambda: qj.network("turning_points", key=key), "takes a Game"),
        (lambda: qj.network(SMALL, key=key, channels=0), "channels"),
        (lambda: qj.network(SMALL, "baseline", channels=8), "for a new network"),
        (lambda: qt.save_weights(tmp_path / "a.npz", SMALL, (parameters, apply)), "a dict of arrays by name"),
        (lambda: jax.jit(apply)(parameters | {"value.bias": np.zeros(1)}, board), r"value.bias has shape \(1,\)"),
        (lambda: apply(qj.network(three, key=key, channels=4, blocks=0)[0], board), "has shape"),
        (lambda: apply({"params": parameters}, board), "'params' is unknown"),
        (lambda: apply(parameters, board.reshape(1, -1)), r"end in the axes \(4, 4, 8\)"),
    ]:
        with pytest.raises(qt.QuarterturnError, match=cause):
            call()
