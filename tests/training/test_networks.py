import json

import numpy as np
import pytest

import quarterturn as qt
from quarterturn.networks import weights
from quarterturn.networks.baseline import baseline
from quarterturn.training.settings import Settings
from tests import processes, toy
from tests.samples import DATA, every_game, walk
from tests.training.tiny import needs_training, tiny_run

pytestmark = needs_training
SAMPLE = DATA / "weights_v1.npz"  # for 3x3, with 4 channels and 1 block


def views_of(game):
    states = qt.States([state for state in walk(game.start(0)) if not state.is_over])
    return states.observations(), states.action_masks()


def test_muon_keeps_a_steps_directions_and_evens_out_their_lengths():
    import torch

    from quarterturn.training.learning.optimizer import orthogonalised

    torch.manual_seed(0)
    left, lengths, right = torch.linalg.svd(torch.randn(8, 72), full_matrices=False)
    evened = left.T @ orthogonalised((left * lengths * torch.logspace(0, -2, 8) @ right)[None])[0] @ right.T
    assert torch.allclose(evened, torch.eye(8), atol=0.35)


@pytest.mark.parametrize("dense", [False, True])
def test_a_unit_that_falls_silent_keeps_its_weights_and_is_raised_until_it_fires(dense):
    import torch

    from quarterturn.training.learning.optimizer import Optimizer
    from quarterturn.training.learning.residual_model import ResidualModel

    torch.manual_seed(0)
    game = qt.game("turning_points", board="3x3")
    settings = Settings(game, channels=8, blocks=1, dense=dense)
    network = ResidualModel(game, settings)
    torch.nn.init.normal_(network.value.weight)
    optimizer, layer = Optimizer(network, settings, 1.0), network.blocks[0].first
    optimizer.set_rate(0.02)

    def fires():
        network.zero_grad()
        network(*map(torch.as_tensor, views_of(game))).values.sin().sum().backward()
        optimizer.step()
        return bool(layer.bias.grad[0])

    layer.bias.data[0] = 2
    assert fires()  # so the unit has momentum
    layer.bias.data[0], before = -4, layer.weight.detach().clone()
    assert not fires()
    assert torch.equal(layer.weight[0], before[0])
    assert not torch.equal(layer.weight, before)
    assert any(fires() for _ in range(400))
    assert layer.bias[0] > -3.5


@every_game
@pytest.mark.parametrize(("dense", "half"), [(False, False), (True, False), (False, True)])
def test_a_weight_file_gives_what_pytorch_does(game, dense, half, tmp_path):
    import torch

    from quarterturn.training.learning.residual_model import ResidualModel

    torch.manual_seed(0)
    network = ResidualModel(game, Settings(game, channels=6, blocks=2, dense=dense, half=half))
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.2)
    (tmp_path / "w.npz").write_bytes(network.file_content(game, steps=7))
    with toy.registered():
        loaded = qt.load_weights(tmp_path / "w.npz")
    for ours, theirs in zip(loaded(*views_of(game)), network.evaluate(*views_of(game)), strict=True):
        assert theirs.std() > 1e-3
        assert np.allclose(ours, theirs, atol=1e-2 if half else 1e-4)
    assert loaded.steps == 7
    assert np.load(tmp_path / "w.npz")["stem.bias"].itemsize == (2 if half else 4)


def test_a_network_too_large_to_save_is_refused_before_it_trains(tmp_path, monkeypatch):
    monkeypatch.setattr(weights, "MAX_BYTES", 1000)
    with pytest.raises(qt.QuarterturnError, match="limit"):
        tiny_run(tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.slow
@pytest.mark.parametrize(("board", "shaped"), [("3x3", False), ("5x4", False), ("5x4", True)])
def test_a_run_takes_its_architecture_from_weights_and_their_values_unless_the_rewards_differ(board, shaped, tmp_path):
    run = tiny_run(tmp_path, board=board, weights=SAMPLE, learning_rate=0, shaped=shaped)
    assert (run.settings.channels, run.settings.blocks, run.settings.dense) == (4, 1, False)
    assert qt.load_weights(tmp_path / "weights.npz").game.options["board"] == board
    with np.load(SAMPLE) as before, np.load(tmp_path / "weights.npz") as after:
        changed = {name for name in before if name != "quarterturn" and not np.allclose(before[name], after[name])}
    assert changed == ({"value.weight", "value.bias"} if shaped else set())


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"players": 3}, "its layers fit turning_points.* not .*players=3"),
        ({"board": "hexagon:2"}, "its layers fit"),
        ({"game": "house_of_doors"}, "its layers fit"),
        ({"weights": DATA / "weights_v1_dense.npz", "board": "4x4"}, "a dense network fits only its own board"),
        ({"weights": __file__}, "not a weight file"),
        ({"channels": 8}, "has --channels 4"),
    ],
)
def test_weights_that_do_not_fit_are_refused(keywords, message, tmp_path):
    with pytest.raises(qt.QuarterturnError, match=message):
        tiny_run(tmp_path, **{"weights": SAMPLE} | keywords)


def test_a_baseline_is_a_start_by_its_name():
    from quarterturn.training.learning.residual_model import starting_weights

    game = qt.game("turning_points", board="4x4")
    assert starting_weights("baseline", game).parameters is baseline("baseline", game).parameters


PLAY_WITHOUT_PYTORCH = """
import json, sys
sys.modules["torch"] = None
import quarterturn as qt
game = qt.game("turning_points", board="3x3")
print(json.dumps(qt.agent({path!r}).act([game.parse(text) for text in {texts!r}]).tolist()))
"""


@pytest.mark.slow
def test_a_users_module_trains_resumes_and_plays_the_same_from_its_onnx_file(tmp_path):
    import torch

    from tests.training.modules import Mine

    first = tiny_run(tmp_path, network=Mine, steps=512, snapshots=2, league=0.5)
    assert [path.name for path in first.snapshots] == ["0001.onnx", "0002.onnx"]
    with pytest.raises(qt.OptionError, match=r"--network 'Mine', not None.*again"):
        tiny_run(tmp_path, resume=True, channels=32, blocks=2)
    run = tiny_run(tmp_path, network=Mine, steps=1024, snapshots=2, resume=True)
    assert isinstance(run.network, Mine)
    assert run.network.body[1].num_batches_tracked == 8  # one for each minibatch, and none for play
    assert not torch.equal(run.network.policy.weight, first.network.policy.weight)

    states = qt.States([state for seed in range(20) for state in walk(run.game.start(), seed) if not state.is_over])
    logits, _ = run.network(torch.tensor(states.observations(), dtype=torch.float32))
    best = np.where(states.action_masks(), logits.detach(), -np.inf).argmax(axis=1)
    script = PLAY_WITHOUT_PYTORCH.format(path=str(tmp_path / "weights.onnx"), texts=list(map(str, states)))
    assert json.loads(processes.python(script)) == best.tolist()
    assert qt.load_weights(tmp_path / "weights.onnx").game == run.game
    assert [qt.load_weights(path).steps for path in run.snapshots] == [256, 512, 1024]
    assert b"modules.py" not in (tmp_path / "weights.onnx").read_bytes()
    with pytest.raises(qt.OptionError, match="ONNX files only play"):
        tiny_run(tmp_path / "more", weights=tmp_path / "weights.onnx")


@pytest.mark.slow
def test_a_wrong_module_is_refused_before_it_trains(tmp_path):
    from tests.training import modules

    for network, message in [
        (lambda game: modules.Mine(game, actions=35), r"\(3, 36\) and \(3, 2\), not \(3, 35\) and \(3, 2\)"),
        (modules.NoValues, r"must return \(logits, values\).* not \(3, 36\)$"),
        (modules.ChannelsFirst, r"fails on float32 observations of shape \(3, 3, 3, 8\)"),
        (modules.Squeezing, r"not \(36,\) and \(2,\)"),
        (modules.NotANumber, "gives NaN"),
        (modules.FixedSize, r"len\(x\)"),
        (lambda: None, "must take the game"),
        (modules.Branching, "cannot export"),
        (modules.Mine(qt.game("turning_points")), "class or function that takes the game, not a Mine"),
        (str, "must make a torch.nn.Module"),
    ]:
        with pytest.raises(qt.OptionError, match=message):
            tiny_run(tmp_path / "run", network=network)
    assert not (tmp_path / "run").exists()


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["ppo", "alphazero", "playouts", "lookahead"])
def test_a_run_keeps_to_what_every_device_has(algorithm, tmp_path):
    """Apple's GPUs have no float64, and only some devices have fused or foreach operators."""
    import torch
    from torch.utils._python_dispatch import TorchDispatchMode
    from torch.utils._pytree import tree_leaves

    operators, types = set(), set()

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, operator, _, arguments=(), keywords=None):
            result = operator(*arguments, **keywords or {})
            operators.add(operator.__name__)
            types.update(part.dtype for part in tree_leaves(result) if isinstance(part, torch.Tensor))
            return result

    with Watch():
        tiny_run(tmp_path, algorithm=algorithm, dense=False)
    assert "convolution_backward.default" in operators
    assert torch.float64 not in types
    assert not [name for name in operators if "fused" in name]


@pytest.mark.parametrize("is_halved", [False, True])
@pytest.mark.parametrize("board", [(1, 4), (2, 2), (2, 6), (3, 2), (3, 3), (5, 5), (7, 7)], ids=str)
def test_convolutions_have_the_plain_ones_gradients(board, is_halved, monkeypatch):
    import torch

    from quarterturn.training.learning.network import Convolution

    monkeypatch.setattr("quarterturn.training.learning.network._HAS_AVX512", True)
    torch.manual_seed(0)
    torch.set_num_threads(1)
    layer, x, slopes = Convolution(8, 16), torch.randn(*board, 33, 8, requires_grad=True), torch.randn(*board, 33, 16)
    with torch.autocast("cpu", torch.bfloat16, enabled=is_halved):
        ours = layer(x)
    plain = torch.nn.Conv2d.forward(layer, x.permute(2, 3, 0, 1)).permute(2, 3, 0, 1)
    gradients = (torch.autograd.grad((y * slopes).sum(), [x, *layer.parameters()]) for y in (ours, plain))
    assert all((found - right).norm() < 0.02 * right.norm() for found, right in zip(*gradients, strict=True))


def test_other_devices_get_plain_convolutions_with_the_same_result(monkeypatch):
    import torch

    from quarterturn.training.learning.network import Convolution

    layer, x, seen = Convolution(3, 5), torch.randn(4, 6, 7, 3), []
    expected, convolve = layer(x), torch.nn.Conv2d.forward
    monkeypatch.setattr(torch.nn.Conv2d, "forward", lambda layer, x: seen.append(x) or convolve(layer, x))
    monkeypatch.setattr(torch.Tensor, "is_cpu", False)
    assert torch.allclose(layer(x), expected, atol=1e-5)
    assert [(tensor.is_contiguous(), tensor.ndim) for tensor in (*seen, layer.weight)] == [(True, 4)] * 2


def test_a_device_that_is_not_there_is_refused(tmp_path):
    with pytest.raises(qt.OptionError, match="the device 'abacus' cannot be used"):
        tiny_run(tmp_path, device="abacus")
