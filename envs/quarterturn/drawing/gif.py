"""Pictures as an animated GIF. Pillow's own writer would hold every frame in memory."""

from collections.abc import Iterable
from typing import Any, BinaryIO

import numpy as np

from quarterturn.drawing.raster import image, pillow
from quarterturn.drawing.shapes import Picture
from quarterturn.jit.arrays import Array

_UNCHANGED = 0  # the transparent colour's index
_FIRST_COLOURS, _LATER_COLOURS = 255, 63


def write_gif(file: BinaryIO, frames: Iterable[tuple[Picture, float]], scale: float = 1) -> None:
    """Pictures, each with its seconds. A frame stores only the pixels that differ from the one before."""
    gif, shown = pillow("GifImagePlugin"), None
    for picture, seconds in frames:
        pixels = np.asarray(image(picture, scale))
        changed = np.ones(pixels.shape[:2], bool) if shown is None else (pixels != shown).any(axis=2)
        changed[0, 0] |= not changed.any()  # a frame cannot be empty
        rows, columns = np.nonzero(changed)
        area = np.s_[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
        patch = _indexed(pixels[area], changed[area], _FIRST_COLOURS if shown is None else _LATER_COLOURS)
        if shown is None:
            file.writelines(gif.getheader(patch.copy(), info={"loop": 0})[0])
        settings = {"duration": round(1000 * seconds), "disposal": 1, "transparency": _UNCHANGED}
        file.writelines(gif.getdata(patch, (int(columns.min()), int(rows.min())), include_color_table=True, **settings))
        shown = pixels
    file.write(b";")


def _indexed(pixels: Array, changed: Array, most: int) -> Any:
    """The commonest colours stay exact, so flat areas never flicker. Those of soft edges go to the nearest."""
    codes, which, counts = np.unique(pixels[changed] @ [1 << 16, 1 << 8, 1], return_inverse=True, return_counts=True)
    colours = (codes[:, None] >> [16, 8, 0] & 255).astype(np.int32)
    kept = colours[np.argsort(-counts, kind="stable")[:most]]
    indexes = np.full(changed.shape, _UNCHANGED, np.uint8)
    indexes[changed] = 1 + ((colours[:, None] - kept) ** 2).sum(axis=2).argmin(axis=1)[which]
    patch = pillow("Image").fromarray(indexes)
    patch.putpalette(bytes(3) + kept.astype(np.uint8).tobytes())
    return patch
