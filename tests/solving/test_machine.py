"""A container's or a scheduler's limits, from the files in which Linux shows them."""

import os
import types

import psutil
import pytest

import quarterturn as qt
from quarterturn import machine

VERSION_2 = {
    "own": "0::/jobs/7/step\n",
    "jobs/7/memory.max": "3000000000\n",
    "jobs/7/memory.stat": "anon 1000000000\nfile 1500000000\nanon_thp 5\n",
    "jobs/7/step/memory.max": "max\n",
    "jobs/7/step/memory.high": "max\n",
}
VERSION_1 = {  # in a container, whose own group is mounted as the root
    "own": "5:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n",
    "memory/memory.limit_in_bytes": "3000000000\n",
    "memory/memory.stat": "rss 5\ntotal_cache 1500000000\ntotal_rss 1000000000\n",
}
UNLIMITED = VERSION_1 | {"memory/memory.limit_in_bytes": f"{2**63}\n"}
THROTTLED = VERSION_2 | {"jobs/7/memory.high": "1500000000\n"}


@pytest.fixture
def host(tmp_path, monkeypatch):
    """A large one, with these files for its control groups."""

    def with_files(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    monkeypatch.setattr(machine, "GROUPS", tmp_path)
    monkeypatch.setattr(machine, "OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(psutil, "virtual_memory", lambda: types.SimpleNamespace(available=10**12))
    return with_files


@pytest.mark.parametrize(
    ("files", "memory"),
    [(VERSION_2, 2 * 10**9), (THROTTLED, 5 * 10**8), (VERSION_1, 2 * 10**9), (UNLIMITED, 10**12), ({}, 10**12)],
)
def test_the_tightest_limit_counts(files, memory, host):
    host(files)
    assert machine.free_memory() == memory


def test_only_the_cores_that_the_process_may_use_count(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {5}, raising=False)
    assert machine.usable_cores() == 1


def test_a_limit_on_addresses_counts(host, monkeypatch):
    process = types.SimpleNamespace(rlimit=lambda _: (5000, 5000), memory_info=lambda: types.SimpleNamespace(vms=2000))
    monkeypatch.setattr(psutil, "Process", lambda: process)
    monkeypatch.setattr(psutil, "RLIMIT_AS", 9, raising=False)
    monkeypatch.setattr(psutil, "RLIM_INFINITY", -1, raising=False)
    assert machine.free_memory() == 3000


def test_a_build_that_a_container_would_kill_is_refused(host, tables):
    host(VERSION_2)
    with pytest.raises(qt.TablebaseError, match=r"GB of memory, and 2\.00 GB is free"):
        qt.tablebase("turning_points", build=True, board="4x4")
