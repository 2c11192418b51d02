import json
import pickle
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest

import quarterturn as qt
from quarterturn.networks import residual, weights
from quarterturn.networks.residual import parameter_shapes
from tests.samples import DATA, every_game, walk

GAME = qt.game("turning_points", board="3x3")
SAMPLE = DATA / "weights_v1.npz"


def parameters(game, dense=False):
    random = np.random.default_rng(0)
    return {name: random.normal(0, 0.3, shape) for name, shape in parameter_shapes(game, 4, 1, dense).items()}


def rewritten(path, **changes):
    arrays = {**np.load(SAMPLE), **changes}
    np.savez(path, **{name: array for name, array in arrays.items() if array is not None})
    return path


@pytest.mark.parametrize("path", [SAMPLE, DATA / "weights_v1_dense.npz"], ids=["convolutional", "dense"])
def test_a_file_of_format_1_still_gives_the_same_outputs(path):
    network, expected = qt.load_weights(path), json.loads(path.with_suffix(".json").read_text())
    state = network.game.parse(expected["position"])
    priors, values = network(state.observation()[None], state.action_mask()[None])
    assert network.game == GAME
    assert priors[0] == pytest.approx(expected["priors"], abs=1e-5)
    assert values[0] == pytest.approx(expected["values"], abs=1e-5)


@pytest.mark.parametrize("dense", [False, True])
def test_saved_weights_play_with_and_without_search(dense, tmp_path):
    path = tmp_path / "odd: name.npz"
    qt.save_weights(path, GAME, parameters(GAME, dense))
    state = GAME.parse("b2N")
    priors, _ = qt.load_weights(path)(state.observation()[None], state.action_mask()[None])
    assert qt.agent(path).act(state) == qt.agent(qt.load_weights(path)).act(state) == priors.argmax()
    assert qt.agent(f"{path}:30", seed=0).act(state) == qt.agent(qt.load_weights(path), 0, simulations=30).act(state)


@pytest.mark.extra("onnx", "onnxruntime")
@every_game
@pytest.mark.parametrize("dense", [False, True])
def test_numpy_and_onnxruntime_agree(game, dense, monkeypatch):
    states = [state for state in walk(game.start(0)) if not state.is_over]
    views = np.stack([state.observation() for state in states]), np.stack([state.action_mask() for state in states])
    fast, plain = (residual.ResidualNetwork(game, parameters(game, dense)) for _ in range(2))
    outputs = fast(*views)
    monkeypatch.setattr(residual, "find_spec", lambda _: None)
    for ours, theirs, copied in zip(plain(*views), outputs, pickle.loads(pickle.dumps(fast))(*views), strict=True):
        assert theirs.std() > 1e-3
        assert np.allclose(ours, theirs, atol=1e-5)
        assert np.array_equal(theirs, copied)
    assert fast._session
    assert not plain._session


def test_another_reward_or_start_is_fine(tmp_path):
    assert len(qt.match("turning_points", [SAMPLE, "random"], 2, board="3x3", reward="margin").games) == 2
    doors = qt.game("house_of_doors")
    qt.save_weights(tmp_path / "doors.npz", doors, parameters(doors))
    state = qt.game("house_of_doors", start="random", doors=3).start(0)
    assert qt.agent(f"{tmp_path}/doors.npz:8").act(state) in state.legal_actions()


@pytest.mark.parametrize(
    ("game", "message"),
    [
        (qt.game("house_of_doors"), "turning_points_v0, not house_of_doors_v0"),
        (qt.game("turning_points", board="3x3", players=3), "players=2, not 3"),
        (qt.game("turning_points", board="3x3", seats="W E"), "seats="),
    ],
)
def test_weights_for_another_game_are_refused(game, message):
    with pytest.raises(qt.QuarterturnError, match=f"these weights are for {message}"):
        qt.agent(SAMPLE).act(game.start())
    with pytest.raises(qt.QuarterturnError, match=message):
        qt.agent(qt.load_weights(SAMPLE)).act(game.start())
    with pytest.raises(qt.QuarterturnError, match=message):
        qt.search([game.start()], qt.load_weights(SAMPLE))


def test_damage_is_reported_or_harmless(tmp_path):
    content, state = SAMPLE.read_bytes(), GAME.start()
    view = state.observation()[None], state.action_mask()[None]
    expected, refused = qt.load_weights(SAMPLE)(*view)[0], 0
    for at in range(0, len(content), 41):
        for damaged in (content[:at], content[:at] + bytes([content[at] ^ 0x10]) + content[at + 1 :]):
            (tmp_path / "w.npz").write_bytes(damaged)
            try:
                assert np.array_equal(qt.load_weights(tmp_path / "w.npz")(*view)[0], expected)
            except qt.QuarterturnError as error:
                refused += "w.npz" in str(error)
    assert refused > len(content) / 41


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_nothing_is_unpickled(tmp_path):
    path = rewritten(tmp_path / "w.npz", quarterturn=np.array(Trap(tmp_path / "sprung"), object))
    with pytest.raises(qt.QuarterturnError, match="pickled objects"):
        qt.agent(path)
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"quarterturn": None}, "no quarterturn header"),
        ({"quarterturn": np.array('{"format": 2}')}, "format is 2.*upgrade"),
        ({"value.bias": None}, "'value.bias' is missing"),
        ({"extra": np.zeros(1)}, "'extra' is unknown"),
        ({"value.bias": np.zeros(3)}, "has shape"),
        ({"stem.weight": np.zeros((4, 72))}, "is unknown"),
        ({"value.bias": np.array([0, np.inf])}, "finite"),
    ],
)
def test_a_wrong_file_names_the_cause(changes, message, tmp_path):
    with pytest.raises(qt.QuarterturnError, match=message):
        qt.agent(rewritten(tmp_path / "w.npz", **changes))


def test_a_file_that_no_agent_could_open_is_not_written(tmp_path):
    with np.load(SAMPLE) as file:
        parameters = {name: file[name] for name in file if name != "quarterturn"}
    with pytest.raises(qt.QuarterturnError, match=r"must end in \.npz"):
        qt.save_weights(tmp_path / "weights", qt.load_weights(SAMPLE).game, parameters)
    assert not list(tmp_path.iterdir())


def test_missing_and_oversized_files(tmp_path, monkeypatch):
    with pytest.raises(qt.QuarterturnError, match="No such file"):
        qt.agent(tmp_path / "none.npz")
    monkeypatch.setattr(weights, "MAX_BYTES", 1000)
    with pytest.raises(qt.QuarterturnError, match="limit"):
        qt.agent(SAMPLE)


def test_a_file_is_written_exactly_if_it_can_be_read(tmp_path, monkeypatch):
    qt.save_weights(tmp_path / "old.npz", GAME, parameters(GAME))
    content = (tmp_path / "old.npz").read_bytes()
    with zipfile.ZipFile(tmp_path / "old.npz") as archive:
        size = sum(member.file_size for member in archive.infolist())
    monkeypatch.setattr(weights, "MAX_BYTES", size)
    qt.save_weights(tmp_path / "new.npz", GAME, parameters(GAME))
    assert qt.load_weights(tmp_path / "new.npz").game == GAME
    monkeypatch.setattr(weights, "MAX_BYTES", size - 1)
    with pytest.raises(qt.QuarterturnError, match="limit"):
        qt.load_weights(tmp_path / "new.npz")
    with pytest.raises(qt.QuarterturnError, match="limit"):
        qt.save_weights(tmp_path / "old.npz", GAME, {name: 2 * array for name, array in parameters(GAME).items()})
    assert (tmp_path / "old.npz").read_bytes() == content


@pytest.mark.parametrize(
    "game", [qt.game("turning_points", board="4x4"), qt.game("turning_points"), qt.game("house_of_doors")], ids=str
)
def test_each_baseline_beats_greedy(game):
    assert qt.match(game, ["baseline", "greedy"], games=40).scores[0] > 0.75
    assert qt.agent("baseline:8").act(game.start()) in game.start().legal_actions()


@pytest.mark.slow
@pytest.mark.parametrize(("players", "least"), [(3, 0.75), (4, 0.5), (5, 0.28), (6, 0.22)])
def test_each_default_table_has_a_baseline_that_beats_greedy(players, least):
    result = qt.match("turning_points", ["baseline", *["greedy"] * (players - 1)], games=300, players=players)
    assert result.scores[0] > least > 1 / players


@pytest.mark.slow
@pytest.mark.parametrize("game", [qt.game("house_of_doors"), qt.game("turning_points", board="4x4")], ids=str)
def test_the_newer_baseline_does_better_in_the_exam(game):
    old, new = (qt.grade(game, name, exam=True) for name in ("baseline", "baseline_v1"))
    assert new.interval[0] > old.interval[1]


@pytest.mark.slow
def test_the_newer_baseline_beats_the_older_on_8x8():
    assert qt.match("turning_points", ["baseline_v1", "baseline"], 200, opening=4).intervals[0][0] > 0.65


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("options", "least"),
    [
        ({"players": 3}, 0.9),
        ({"players": 4}, 0.6),
        ({"players": 5}, 0.4),
        ({"players": 6}, 0.24),
        ({"players": 3, "board": "hexagon:3"}, 0.7),
        ({"players": 4, "teams": 2, "board": "4x4"}, 0.9),
        ({"players": 4, "teams": 2}, 0.9),
    ],
    ids=str,
)
def test_each_table_has_a_newer_baseline_of_its_own_that_beats_greedy(options, least):
    game = qt.game("turning_points", **options)
    assert qt.match(game, ["baseline_v1", *["greedy"] * (len(game.teams) - 1)], 240, opening=4).scores[0] > least


@pytest.mark.slow
def test_the_latest_baseline_of_house_of_doors_has_the_best_exam_and_beats_the_one_before():
    old, new = (qt.grade("house_of_doors", name, exam=True) for name in ("baseline_v1", "baseline_v2"))
    assert new.accuracy > old.interval[1]
    assert qt.match("house_of_doors", ["baseline_v2", "baseline_v1"], 200).intervals[0][0] > 0.5


def test_baselines_are_small_and_the_released_ones_never_change():
    games = Path(qt.__file__).parent / "games"
    assert sum(path.stat().st_size for path in games.rglob("*.npz")) <= 6_000_000
    released = {
        "house_of_doors/baselines/4x4.npz": 2664627905,
        "house_of_doors/baselines/v1/4x4.npz": 3345720573,
        "turning_points/baselines/4x4.npz": 2599913231,
        "turning_points/baselines/8x8.npz": 188057001,
        "turning_points/baselines/8x8_4_players.npz": 1681959292,
        "turning_points/baselines/hexagon4_3_players.npz": 4271916635,
        "turning_points/baselines/hexagon4_5_players.npz": 626589616,
        "turning_points/baselines/hexagon4_6_players.npz": 2157026147,
        "turning_points/baselines/v1/4x4.npz": 3290513193,
        "turning_points/baselines/v1/8x8.npz": 2224133825,
        "house_of_doors/baselines/v2/4x4.npz": 239985956,
        "turning_points/baselines/v1/4x4_teams.npz": 1270497189,
        "turning_points/baselines/v1/8x8_4_players.npz": 2028460902,
        "turning_points/baselines/v1/8x8_teams.npz": 2299517710,
        "turning_points/baselines/v1/hexagon3_3_players.npz": 2709375368,
        "turning_points/baselines/v1/hexagon4_3_players.npz": 2328809128,
        "turning_points/baselines/v1/hexagon4_5_players.npz": 3644969893,
        "turning_points/baselines/v1/hexagon4_6_players.npz": 165567180,
    }
    assert {name: zlib.crc32((games / name).read_bytes()) for name in released} == released
