"""A game's precomputed tables, in the form that is cheapest to hand to a kernel."""

import functools
from typing import Any

import numpy as np
from numba import from_dtype, types
from numba.extending import NativeValue, models, register_model, unbox


class TableBlock:
    """Zeroed `fields`, given as `name=dtype` or `name=(dtype, shape)`, in one block of memory.

    A kernel gets one pointer and finds each field at a constant offset. A NamedTuple or a NumPy record would do the
    same job, at some microseconds more for each call from Python.
    """

    def __init__(self, **fields: Any) -> None:
        block = np.zeros(1, np.dtype(list(fields.items()), align=True))
        vars(self).update(_block=block, _address=block.ctypes.data, _numba_type_=_numba_type(block.dtype))

    def __getattr__(self, name: str) -> Any:
        if name not in self._block.dtype.names:
            raise AttributeError(name)
        return self._block[name][0]

    def __setattr__(self, name: str, value: Any) -> None:
        self._block[name] = value

    def freeze(self) -> None:
        """Make it read-only, as a game does with its tables."""
        self._block.flags.writeable = False

    def __reduce__(self) -> str:
        raise TypeError("tables hold an address, so they cannot be copied; copy the Game")


class _BlockType(types.Record):  # type: ignore[misc]
    pass


class _BlockModel(models.RecordModel):  # type: ignore[misc]
    def from_argument(self, builder: Any, pointer: Any) -> Any:
        pointer.add_attribute("noalias")  # no other array overlaps it, so a loop need not read a field again
        return super().from_argument(builder, pointer)


@functools.cache
def _numba_type(dtype: np.dtype[Any]) -> _BlockType:
    record = from_dtype(dtype)
    fields = [(name, {"type": field.type, "offset": field.offset}) for name, field in record.fields.items()]
    return _BlockType(fields, record.size, record.aligned)


def _unbox(block_type: _BlockType, block: Any, unboxer: Any) -> NativeValue:
    address = unboxer.pyapi.object_getattr_string(block, "_address")
    pointer = unboxer.pyapi.long_as_voidptr(address)
    unboxer.pyapi.decref(address)
    return NativeValue(unboxer.builder.bitcast(pointer, unboxer.context.get_value_type(block_type)))


register_model(_BlockType)(_BlockModel)
unbox(_BlockType)(_unbox)
