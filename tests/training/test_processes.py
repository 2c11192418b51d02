"""Several processes, and several machines."""

import os
import shutil
import socket
import subprocess
import sys

import pytest

from tests import processes
from tests.training.tiny import needs_training

pytestmark = [needs_training, pytest.mark.slow]

RANK = """
import hashlib, os, pathlib
from quarterturn.training.algorithms import selfplay
from tests.training.modules import WithSpare
from tests.training.tiny import tiny_run

played, advance = [], selfplay.SelfPlay.advance
selfplay.SelfPlay.advance = lambda games, actions: played.append(actions.tolist()) or advance(games, actions)
league = {"snapshots": 2, "league": 0.5}
for name, keywords in [("ppo", {"network": WithSpare}), ("alphazero", league), ("lookahead", {})]:
    run = tiny_run(f"{name}-{os.environ['RANK']}", algorithm=name, board="5x5", steps=1024, **keywords)
    weights = hashlib.sha256(b"".join(tensor.detach().numpy().tobytes() for tensor in run.network.parameters()))
    threads = sum("gloo_runloop" in path.read_text() for path in pathlib.Path("/proc/self/task").glob("*/comm"))
    print("RESULT", weights.hexdigest(), run.network.policy.weight.any().item(), played[-1], threads, sep="|")
"""


def test_two_processes_share_weights_but_not_games(tmp_path):
    """They get what torchrun gives its workers. Its own store would listen on every interface, so this is ours."""
    from torch.distributed import TCPStore

    listener = socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    store = TCPStore("127.0.0.1", port, is_master=True, wait_for_workers=False, master_listen_fd=listener.detach())
    group = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "WORLD_SIZE": 2, "TORCHELASTIC_USE_AGENT_STORE": True}
    group["GLOO_SOCKET_IFNAME"] = "lo" if os.uname().sysname == "Linux" else "lo0"
    ranks = [processes.start("-c", RANK, cwd=tmp_path, RANK=rank, **group) for rank in (0, 1)]
    try:
        outputs = [processes.finish(rank, 300).splitlines() for rank in ranks]
    finally:
        for rank in ranks:
            rank.kill()
        del store
    results = ([line.split("|")[1:] for line in lines if line.startswith("RESULT")] for lines in outputs)
    for first, second in zip(*results, strict=True):
        assert first[:2] == second[:2] == [first[0], "True"]
        assert first[2] != second[2]
    assert len(outputs[1]) == 3
    # A run leaves no thread of its own, which could abort the process at its exit.
    assert len({line.rpartition("|")[2] for line in outputs[1]}) == 1
    assert {path.name for path in tmp_path.iterdir()} == {"ppo-0", "alphazero-0", "lookahead-0"}


def test_two_machines_with_no_shared_folder_resume_after_one_is_killed(tmp_path):
    # In a namespace of processes too, so that none can outlive the test.
    isolated = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    link = ["ip", "link", "add", "left", "type", "veth", "peer", "name", "right"]
    if not all(map(shutil.which, ("unshare", "nsenter", "ip"))) or subprocess.run([*isolated, *link]).returncode:
        pytest.skip("network namespaces cannot be made here")
    command = [*isolated, sys.executable, "-m", "tests.training.two_machines", tmp_path]
    subprocess.run(command, cwd=processes.ROOT, check=True, timeout=600)
    assert (tmp_path / "first/run/curve.png").exists()
    assert not list((tmp_path / "second").iterdir())
