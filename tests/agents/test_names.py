import pytest

from quarterturn.agents.names import distinct_names, short_names


@pytest.mark.parametrize(
    ("names", "short"),
    [
        ("greedy mcts:100 1/2 /home/me/runs/a/weights.npz@1", "greedy mcts:100 1/2 weights.npz@1"),
        ("runs/a/snapshots/0001.npz runs/a/snapshots/0002.onnx", "0001.npz 0002.onnx"),
        (r"C:\runs\a\weights.npz runs/b/weights.npz", "a/weights.npz b/weights.npz"),
        ("/x/a/long/snapshots/1.npz /x/b/long/snapshots/1.npz", "a/.../1.npz b/.../1.npz"),
        ("a/p/1.npz a/q/1.npz b/p/1.npz", "a/p/1.npz a/q/1.npz b/p/1.npz"),
        ("x/a.npz x/a.npz", "a.npz a.npz"),
        ("runs/a/2.npz@1 runs/b/2.npz runs/b/2.npz:8", "a/2.npz@1 b/2.npz b/2.npz:8"),
        ("", ""),
    ],
)
def test_paths_are_cut_to_what_differs(names, short):
    assert short_names(names.split()) == short.split()


def test_repeats_are_numbered():
    assert distinct_names(["a", "a (2)", "a", "b", "b"]) == ["a", "a (2)", "a (3)", "b", "b (2)"]
