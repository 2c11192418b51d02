"""Arrays and positions that did not come from where they are given."""

import copy
import pickle

import numpy as np
import pytest

import quarterturn as qt


def started(name="turning_points", games=6, **settings):
    batch = qt.batch(name, games, seed=0, **settings)
    return batch, batch.reset()


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.frombuffer(bytearray(b"\0" + array.tobytes()), array.dtype, offset=1).reshape(array.shape)


FORMS = {
    "strided": lambda array: np.repeat(array, 3)[::3],
    "reversed": lambda array: array[::-1].copy()[::-1],
    "read-only": read_only,
    "big-endian": lambda array: array.astype(array.dtype.newbyteorder(">")),
    "unaligned": unaligned,
    "subclass": lambda array: array.view(type("Theirs", (np.ndarray,), {})),
    "list": np.ndarray.tolist,
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("dtype", [np.int64, np.int32, np.uint8, np.uint64])
def test_any_array_of_whole_numbers_plays_the_same_game(form, dtype):
    (batch, _), (plain, _) = started(threads=2), started()
    actions, where = np.array([255, 1, 77, 128, 4, 9]), np.arange(6) != 2
    step = batch.step(FORMS[form](actions.astype(dtype)), where=FORMS[form](where))
    np.testing.assert_equal(tuple(step), tuple(plain.step(actions, where=where)))


@pytest.mark.parametrize(
    "actions",
    [
        *(np.ones(6, dtype) for dtype in (np.float64, np.float32, bool, complex, object, "m8[s]")),
        np.full(6, np.nan),
        np.full(6, 2**64 - 1, np.uint64),
        np.full(6, 2**32),
        [2**70] * 6,
    ],
    ids=lambda actions: str(np.asarray(actions).dtype),
)
def test_other_arrays_are_refused(actions):
    batch, _ = started()
    with pytest.raises(qt.QuarterturnError):
        batch.step(actions)
    assert batch.position(0) == batch.game.start()


@pytest.mark.parametrize(
    "make",
    [
        lambda own: started(games=5)[1],
        lambda own: started(board="4x4")[1],
        lambda own: started(players=4)[1],
        lambda own: started(dtype="float32")[1],
        lambda own: started("house_of_doors")[1],
        lambda own: own._replace(rewards=read_only(own.rewards)),
        lambda own: own._replace(rewards=unaligned(own.rewards)),
        lambda own: own._replace(action_mask=own.action_mask[::-1]),
        lambda own: own._replace(mover=own.mover.astype(">i8")),
        lambda own: own._replace(mover=None),
        tuple,
    ],
)
def test_an_out_that_does_not_fit_is_refused(make):
    batch, own = started()
    with pytest.raises(qt.QuarterturnError, match="a Step that this batch returned"):
        batch.step([0] * 6, out=make(own))
    assert batch.position(0) == batch.game.start()


def test_an_out_that_fits_is_overwritten_whole_even_where_it_holds_the_input():
    (batch, _), (plain, _), (_, out) = started(), started(), started()
    for array in out:
        array[...] = 1
    step = batch.step(out.mover, where=out.terminated, out=out)
    np.testing.assert_equal(tuple(step), tuple(plain.step([1] * 6)))


@pytest.mark.parametrize("make", [lambda: started()[0], lambda: qt.env("turning_points")], ids=["batch", "env"])
def test_objects_that_arrive_in_read_only_memory_play_on(make):
    def play(thing):
        if isinstance(thing, qt.Batch):
            return thing.step(thing.random_actions()).observation
        thing.reset()
        thing.step(3)
        return thing.state()

    original, buffers = make(), []
    pickled = pickle.dumps(original, protocol=5, buffer_callback=buffers.append)
    arrived = pickle.loads(pickled, buffers=[bytes(buffer) for buffer in buffers])
    assert np.array_equal(play(arrived), play(copy.copy(original)))


@pytest.mark.parametrize(
    "other",
    [
        qt.game("house_of_doors"),
        qt.game("turning_points", board="2x2"),
        qt.game("turning_points", board="16x4"),  # as many bytes
        qt.game("turning_points", seats=("W", "E")),
    ],
    ids=str,
)
def test_a_state_of_another_game_is_refused(other):
    (batch, _), env = started(games=2), qt.env("turning_points")
    with pytest.raises(qt.QuarterturnError, match="row 1: this position belongs to"):
        batch.reset([batch.game.start(), other.start()])
    with pytest.raises(qt.QuarterturnError, match="belongs to"):
        env.reset(options={"position": other.start()})
    with pytest.raises(qt.QuarterturnError):
        qt.search([batch.game.start(), other.start()], lambda views, masks: pytest.fail("it was searched"))


def test_one_agent_can_go_from_game_to_game():
    games = [qt.game("turning_points", board=board) for board in ("2x1", "3x2", "rhombus:2")]
    for spec in ("random", "greedy", "mcts:20", "alphabeta:2", "perfect"):
        agent = qt.agent(spec, seed=0)
        for state in [game.start() for game in games + games]:
            assert agent.act(state) in state.legal_actions()
