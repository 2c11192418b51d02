"""Pictures as an animated GIF. Pillow's own writer would hold every frame in memory."""

from collections.abc import Iterable
from typing import BinaryIO

import numpy as np

from quarterturn.drawing.raster import Film, pillow
from quarterturn.drawing.shapes import Picture

_UNCHANGED = 255  # the transparent colour's index


def write_gif(file: BinaryIO, frames: Iterable[tuple[Picture, float]], scale: float = 1) -> None:
    """Pictures, each with its seconds. A frame stores only the pixels that differ from the one before."""
    gif, images, film, shown = pillow("GifImagePlugin"), pillow("Image"), Film(scale), None
    for picture, seconds in frames:
        frame = film.image(picture)
        pixels = np.asarray(frame.convert("RGBX")).view(np.uint32)[..., 0]
        changed = np.ones(pixels.shape, bool) if shown is None else pixels != shown
        changed[0, 0] |= not changed.any()  # a frame cannot be empty
        fresh = images.frombytes("RGBX", (int(changed.sum()), 1), pixels[changed].tobytes()).convert("RGB")
        fresh = fresh.quantize(_UNCHANGED, images.Quantize.MEDIANCUT)
        indexes = np.full(changed.shape, _UNCHANGED, np.uint8)
        indexes[changed] = np.asarray(fresh)[0]
        area = images.fromarray(changed).getbbox()
        patch = images.fromarray(indexes).crop(area)
        patch.putpalette(bytes(fresh.getpalette()).ljust(768, b"\0"))
        if shown is None:
            file.writelines(gif.getheader(patch.copy(), info={"loop": 0})[0])
        settings = {"duration": round(1000 * seconds), "disposal": 1, "transparency": _UNCHANGED}
        file.writelines(gif.getdata(patch, area[:2], include_color_table=True, **settings))
        shown = pixels
    file.write(b";")
