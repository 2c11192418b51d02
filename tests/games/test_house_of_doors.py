import itertools

import numpy as np
import pytest
from hypothesis import given

import quarterturn as qt
from tests import reference
from tests.games.strategies import house_of_doors_cases
from tests.reference import house_of_doors as plain_rules


def game(**options):
    return qt.game("house_of_doors", **options)


@pytest.mark.parametrize(("push", "after"), [("sweep", "a2 d4 b2W second=b2W"), ("straight", "b1 d4 b2W second=b2W")])
def test_a_swing_pushes_the_token(push, after):
    assert game(push=push).parse("b2 d4 b2N").play("b2N-W") == game(push=push).parse(after)


def test_the_second_action_may_step_back():
    assert game().parse("b2 d4").play("b2N").play("b3S") == game().parse("b2 d4 turn=1")


def test_a_turn_with_no_second_action_ends():
    pushed = game().parse("b1 d4 a1N b1N").play("b1N-W")
    assert pushed.mover == 0  # a1N can still swing
    assert game().parse("b1 a2 b1N").play("b1N-W") == game().parse("a1 a2 a1E turn=1")


def test_being_shut_in_loses_only_on_your_own_turn():
    shut_in = "a1 d4 a1N a1E a1S a1W"
    assert not game().parse(f"{shut_in} turn=1").is_over
    assert game().parse(shut_in).returns == (-1, 1)


@pytest.mark.parametrize("size", range(3, 9))
def test_random_starts_have_their_doors_and_trap_nobody(size):
    for doors, push in itertools.product((0, None, size * size), ("sweep", "straight")):
        rules = game(size=size, start="random", doors=doors, push=push)
        starts = [rules.start(seed) for seed in range(20)]
        assert starts[3] == rules.start(3)
        assert len(set(starts)) > 10
        for plain in map(reference.twin, starts):
            assert len(plain.doors) == (2 * size if doors is None else doors)
            assert (plain.mover, plain.second) == (0, False)
            assert plain.moves()
            assert plain.end_turn().moves()


def images(plain):
    """The eight rotations and mirror images of a plain position."""
    last = plain.size - 1
    for swap, *flips in itertools.product((False, True), repeat=3):

        def moved(point, span, swap=swap, flips=flips):
            return tuple(span - at if flip else at for at, flip in zip(point[:: -1 if swap else 1], flips, strict=True))

        tokens = tuple(moved(token, last) for token in plain.tokens)
        doors = frozenset(moved(door, 2 * last) for door in plain.doors)
        locked = plain.locked and moved(plain.locked, 2 * last)
        yield plain_rules.Position(plain.size, plain.push, tokens, doors, plain.mover, plain.second, locked)


@given(house_of_doors_cases())
def test_the_symmetries_are_the_eight_images(case):
    name, options, text = case
    rules = qt.game(name, **options)
    state = rules.parse(text)
    expected = [rules.parse(str(image)) for image in images(reference.twin(state))]
    found = [(each.observation(state.observation()), each.policy(state.action_mask())) for each in rules.symmetries]
    assert sorted((view.tobytes(), mask.tobytes()) for view, mask in found) == sorted(
        (image.observation().tobytes(), image.action_mask().tobytes()) for image in expected
    )
    by_view = {image.observation().tobytes(): image for image in expected}
    for symmetry, (view, _) in zip(rules.symmetries, found, strict=True):
        for action in state.legal_actions()[::5]:
            mirrored = symmetry.policy(np.arange(rules.num_actions) == action).argmax()
            after = by_view[view.tobytes()].play(mirrored)
            assert np.array_equal(after.observation(), symmetry.observation(state.play(action).observation()))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"size": 2}, "from 3 to 8"),
        ({"size": 9}, "from 3 to 8"),
        ({"push": "strait"}, "did you mean 'straight'"),
        ({"doors": 3}, "needs start='random'"),
        ({"start": "random", "doors": 17}, "from 0 to 16"),
        ({"start": "a1 d4 a1N a1E a1S a1W"}, "already over"),
        ({"start": "b2 b2"}, "both tokens"),
        ({"start": 4}, "must be text"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(qt.QuarterturnError, match=cause):
        game(**options)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a1 a1", "both tokens are on a1"),
        ("a1", "two tokens"),
        ("a1 e4", "off the board"),
        ("a1 d4 b2N b3S", "two doors"),
        ("a1 d4 b2X", "not a door"),
        ("a1 d4 turn=2", "not a door"),
        ("a1 d4 second second", "twice"),
        ("a1 d4 second=b2N", "no door"),
    ],
)
def test_bad_positions(text, cause):
    with pytest.raises(qt.NotationError, match=cause):
        game().parse(text)


@pytest.mark.parametrize(
    ("position", "move", "cause"),
    [
        ("b2 d4 b2N", "b2N", "the door on b2N is in the way"),
        ("b2 d4 b2N b2W", "b2N-W", "the door on b2W is in the way"),
        ("b2 b3", "b2N", "b3 is occupied"),
        ("a1 d4", "a1S", "leave the board"),
        ("a1 d4", "d4S", "token is on a1"),
        ("a1 d4", "a1N-E", "no door on a1N"),
        ("a1 d4 c2N", "c2N-E", "first action must move"),
        ("a1 d4 c2N second=c2N", "c3S-E", "swung in the first action"),
    ],
)
def test_an_illegal_move_names_its_cause(position, move, cause):
    with pytest.raises(qt.IllegalMove, match=cause):
        game().parse(position).play(move)


@pytest.mark.parametrize("move", ["b2N-S", "b2N-N", "b2", "b2N-", "e1N", "a1N a2N", ""])
def test_bad_moves(move):
    with pytest.raises(qt.NotationError):
        game().start().play(move)
