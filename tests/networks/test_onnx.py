"""ONNX files as any framework might write them."""

import json
import os

import numpy as np
import pytest

import quarterturn as qt
from quarterturn.networks import weights
from tests.samples import walk

pytestmark = pytest.mark.extra("onnx", "onnxruntime")

GAME = qt.game("turning_points", board="3x2")
HEADER = {"format": 1, "game": "turning_points", "version": 0, "options": {"board": "3x2"}}
FLAT = [int(np.prod(GAME.observation_shape))]
MATRICES = {
    name: np.random.default_rng(width).normal(size=(np.prod(GAME.observation_shape), width)).astype(np.float32)
    for name, width in (("logits", GAME.num_actions), ("values", GAME.players))
}


def linear_model(header=None, outputs=MATRICES, rows="n", name="observation", kind=1, shape=GAME.observation_shape):
    from onnx import helper, numpy_helper

    nodes = [helper.make_node("Flatten", [name], ["flat"])]
    nodes += [helper.make_node("MatMul", ["flat", f"{output} matrix"], [output]) for output in outputs]
    graph = helper.make_graph(
        nodes,
        "linear",
        [helper.make_tensor_value_info(name, kind, [rows, *shape])],
        [helper.make_tensor_value_info(output, kind, None) for output in outputs],
        [numpy_helper.from_array(matrix, f"{output} matrix") for output, matrix in outputs.items()],
    )
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])
    if header:
        helper.set_model_props(model, {"quarterturn": json.dumps(header)})
    return model


@pytest.fixture
def written(tmp_path):
    def write(model):
        (tmp_path / "w.onnx").write_bytes(model.SerializeToString())
        return tmp_path / "w.onnx"

    return write


@pytest.mark.parametrize(
    "how",
    [
        {},
        {"header": HEADER},
        {"rows": 1},
        {"outputs": {"logits": MATRICES["logits"]}},
        {"shape": FLAT, "name": "input"},
    ],
)
def test_a_model_plays_its_best_legal_move(how, written):
    network = qt.load_weights(written(linear_model(**how)))
    assert (network.game, network.has_values) == (GAME if "header" in how else None, "outputs" not in how)
    for state in list(walk(GAME.start()))[:-1]:
        logits = state.observation().ravel() @ MATRICES["logits"]
        assert qt.agent(network).act(state) == np.where(state.action_mask(), logits, -np.inf).argmax()
    assert len(qt.match(GAME, [network, "random"], 6).games) == 6


def test_its_values_guide_a_search(written):
    network, state = qt.load_weights(written(linear_model())), GAME.parse("a1N")
    _, values = network(state.observation()[None], state.action_mask()[None])
    assert values[0] == pytest.approx(state.observation().ravel() @ MATRICES["values"], abs=1e-5)
    assert qt.search([state], network, 8).actions[0] in state.legal_actions()


@pytest.mark.parametrize("column", [0, [0]])
def test_a_single_value_is_the_movers_and_the_other_seat_has_its_opposite(column, written):
    network = qt.load_weights(written(linear_model(outputs=MATRICES | {"values": MATRICES["values"][:, column]})))
    states = qt.States(list(walk(GAME.start()))[:3])
    boards, masks = (np.stack([see(state) for state in states]) for see in (qt.State.observation, qt.State.action_mask))
    own = boards.reshape(3, -1) @ MATRICES["values"][:, 0]
    assert network(boards, masks)[1] == pytest.approx(np.column_stack([own, -own]), abs=1e-5)
    assert qt.search(states, network, 8).values.shape == (3, 2)


def test_a_single_value_for_three_seats_is_refused(written):
    game = qt.game("turning_points", players=3, board="hexagon:2")
    size = np.prod(game.observation_shape)
    outputs = {"logits": np.ones((size, game.num_actions), np.float32), "values": np.ones((size, 1), np.float32)}
    with pytest.raises(qt.QuarterturnError, match=r"single value.*3 players.*without"):
        qt.agent(qt.load_weights(written(linear_model(outputs=outputs, shape=game.observation_shape)))).act(
            game.start()
        )


def test_a_second_input_is_refused(written):
    model = linear_model()
    model.graph.input.add(name="mask")
    with pytest.raises(qt.QuarterturnError, match=r"one input.*\['observation', 'mask'\]"):
        qt.load_weights(written(model))


@pytest.mark.parametrize(
    ("how", "game", "message"),
    [
        ({"header": HEADER}, qt.game("house_of_doors"), "for turning_points_v0, not house_of_doors_v0"),
        ({"header": HEADER}, qt.game("turning_points", board=".#./..."), "for board='3x2'"),
        ({}, qt.game("house_of_doors"), r"does not fit house_of_doors.*\(3, 4, 4, 12\)"),
        ({"shape": FLAT}, qt.game("house_of_doors"), "does not fit house_of_doors"),
        ({"outputs": MATRICES | {"values": MATRICES["logits"]}}, GAME, r"values have shape \(3, 24\).* \(3, 2\)"),
    ],
)
def test_a_model_for_another_game_is_refused(how, game, message, written):
    with pytest.raises(qt.QuarterturnError, match=message):
        qt.agent(qt.load_weights(written(linear_model(**how)))).act(game.start())


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ({"outputs": {"values": MATRICES["values"]}}, r"outputs 'logits'.*\['values'\]"),
        ({"kind": 11}, "must be float32"),
        ({"rows": 8}, "exactly 8 observations.*dynamic"),
        ({"header": HEADER | {"options": {"board": "3x3"}}}, "does not fit"),
        ({"header": {"format": 1}}, "metadata must be JSON with"),
        ({"header": HEADER | {"format": 2}}, "format is 2.*upgrade"),
    ],
)
def test_a_wrong_model_names_the_cause(how, message, written):
    with pytest.raises(qt.QuarterturnError, match=message):
        qt.load_weights(written(linear_model(**how)))


@pytest.mark.parametrize("is_nested", [False, True])
@pytest.mark.parametrize("fault", ["external data", "custom operator"])
def test_external_data_and_custom_operators_are_refused(fault, is_nested, written, tmp_path, monkeypatch):
    from onnx import external_data_helper, helper, numpy_helper

    monkeypatch.chdir(tmp_path)
    (tmp_path / "beside").write_bytes(bytes(4))
    tensor = numpy_helper.from_array(np.zeros(1, np.float32))
    external_data_helper.set_external_data(tensor, "beside")
    tensor.ClearField("raw_data")
    node = helper.make_node("Constant", [], ["y"], value=tensor)
    if fault == "custom operator":
        node = helper.make_node("Gelu", ["flat"], ["y"], domain="com.microsoft")
    if is_nested:
        branch = helper.make_graph([node], "branch", [], [helper.make_tensor_value_info("y", 1, None)])
        node = helper.make_node("If", ["flat"], ["z"], then_branch=branch, else_branch=branch)
    model = linear_model()
    model.graph.node.append(node)
    with pytest.raises(qt.QuarterturnError, match=fault):
        qt.load_weights(written(model))


def test_a_damaged_or_oversized_file_is_refused(written, monkeypatch, capfd):
    path = written(linear_model())
    content = path.read_bytes()
    for damaged in (*(content[:at] for at in range(0, len(content), 97)), b"\xff" + content, b"some text\n"):
        path.write_bytes(damaged)
        with pytest.raises(qt.QuarterturnError, match=r"w\.onnx': it is damaged"):
            qt.load_weights(path)
    assert capfd.readouterr() == ("", "")
    monkeypatch.setattr(weights, "MAX_BYTES", len(content) - 1)
    with pytest.raises(qt.QuarterturnError, match="limit"):
        qt.load_weights(written(linear_model()))


def test_telemetry_is_off_before_onnxruntime_is_imported(monkeypatch):
    from quarterturn.networks import onnx_runtime

    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    monkeypatch.setattr(onnx_runtime, "require", lambda *_: dict(os.environ))
    assert onnx_runtime.runtime()["ORT_DISABLE_TELEMETRY"] == "1"
