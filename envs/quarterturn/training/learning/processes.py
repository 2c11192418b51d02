"""This process among those that `torchrun` started, if any, and its device."""

import os
from collections.abc import Callable
from datetime import timedelta
from typing import Any, TypeVar

import torch
from torch import distributed, nn

from quarterturn.core.errors import OptionError, QuarterturnError, quote

Value = TypeVar("Value")


class Processes:
    def __init__(self, device: str) -> None:
        try:
            self.device = torch.device(f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if device == "cuda" else device)
            torch.zeros(1, device=self.device).item()
        except (RuntimeError, AssertionError, ImportError, TypeError) as error:
            cause = str(error).splitlines()[0].partition(". ")[0]
            raise OptionError(f"the device {quote(device)} cannot be used: {cause}") from None
        if self.device.type == "cuda" and self.device.index is not None:
            torch.cuda.set_device(self.device)
        if "RANK" in os.environ and not distributed.is_initialized():
            distributed.init_process_group("nccl" if self.device.type == "cuda" else "gloo")
        self._is_group = distributed.is_initialized()
        self.rank, self.count = (distributed.get_rank(), distributed.get_world_size()) if self._is_group else (0, 1)
        # An evaluation may outlast the usual limit on a wait, which is ten minutes under NCCL.
        self._patient = distributed.new_group(timeout=timedelta(days=1), backend="gloo") if self._is_group else None

    def close(self) -> None:
        """Wait for the group's threads to end. One that is still at work when Python exits aborts the process."""
        if self._is_group:
            distributed.destroy_process_group(self._patient)
            del self._patient

    @property
    def has_bfloat16(self) -> bool:
        """Whether 16 bits are known to be faster here."""
        can = torch.cpu.get_capabilities()
        return self.device.type == "cpu" and bool(can.get("avx512_bf16") or can.get("amx_bf16"))

    def shared(self, network: nn.Module, may_skip_parameters: bool) -> nn.Module:
        """Gradients that go through the result are averaged over the processes."""
        if not self._is_group:
            return network
        return nn.parallel.DistributedDataParallel(network, find_unused_parameters=may_skip_parameters)

    def from_first(self, work: Callable[..., Value], *arguments: Any) -> Value:
        """Rank 0 does it while the others wait, so machines need no shared disk. All get its result, or its refusal."""
        if not self._is_group:
            return work(*arguments)
        found: list[Any] = [None, None]
        if self.rank == 0:
            try:
                found[0] = work(*arguments)
            except (QuarterturnError, OSError) as error:
                found[1] = error
        distributed.broadcast_object_list(found, group=self._patient)
        if found[1]:
            raise found[1]
        value: Value = found[0]
        return value

    def greatest(self, *numbers: float) -> list[float]:
        """The greatest of each number over the processes, so that all stop after the same iteration."""
        if not self._is_group:
            return list(numbers)
        tensor = torch.tensor(numbers, dtype=torch.float32, device=self.device)
        distributed.all_reduce(tensor, distributed.ReduceOp.MAX)
        return tensor.tolist()
