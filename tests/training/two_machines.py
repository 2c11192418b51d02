"""Two `torchrun`s in two network namespaces, each with a folder of its own. Run it inside a new namespace."""

import contextlib
import csv
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil

from tests.processes import ROOT
from tests.samples import DATA

TRAIN = "turning_points --board 3x3 --out run --weights start.npz --games 32 --horizon 4 --evaluation-games 2 --resume"


def linked_machines():
    """For each, the words that run a command there. Their one cable leads only to each other."""
    holder = subprocess.Popen(["unshare", "--net", "sh", "-c", "echo; exec sleep 600"], stdout=subprocess.PIPE)
    holder.stdout.readline()
    subprocess.run(f"ip link add cable type veth peer name cable netns {holder.pid}".split(), check=True)
    machines = [], ["nsenter", f"--net=/proc/{holder.pid}/ns/net"]
    for number, there in enumerate(machines, 1):
        for words in (f"address add 192.0.2.{number}/24 dev cable", "link set cable up", "link set lo up"):
            subprocess.run([*there, "ip", *words.split()], check=True)
    return machines


def launch(machines, folders, port, flags):
    path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    variables = os.environ | {"GLOO_SOCKET_IFNAME": "cable", "PYTHONPATH": path}
    group = f"-m torch.distributed.run --nnodes 2 --master-addr 192.0.2.1 --master-port {port} --node-rank"
    train = f"-m quarterturn train {TRAIN} --snapshots 0 {flags}"
    return [
        subprocess.Popen([*there, sys.executable, *f"{group} {rank} {train}".split()], cwd=folder, env=variables)
        for rank, (there, folder) in enumerate(zip(machines, folders, strict=True))
    ]


def steps_in(history):
    with history.open() as file:
        return [int(row["steps"]) for row in csv.DictReader(file)]


def main(root):
    machines, folders = linked_machines(), [root / "first", root / "second"]
    for folder in folders:
        folder.mkdir()
    start, history = (
        Path(shutil.copy(DATA / "weights_v1.npz", root / "first/start.npz")),
        root / "first/run/history.csv",
    )

    first, second = launch(machines, folders, 29500, "--steps 25600000 --evaluations 100000")
    while not history.exists():
        assert first.poll() is second.poll() is None
        time.sleep(0.1)
    for process in (*psutil.Process(second.pid).children(recursive=True), second):
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    assert first.wait(120) != 0
    before = steps_in(history)
    assert before[:2] == [0, 256]  # 128 actions on each machine

    start.unlink()
    nodes = launch(machines, folders, 29501, f"--steps {before[-1] + 512} --evaluations 1")
    assert [node.wait(240) for node in nodes] == [0, 0]
    assert steps_in(history) == [*before, before[-1] + 512]


if __name__ == "__main__":
    main(Path(sys.argv[1]))
