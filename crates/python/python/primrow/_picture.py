"""Pictures, and cameras of your own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from . import _native


@dataclass(frozen=True)
class Camera:
    """An upright camera at `eye` that looks at `target`, and sees `fov` degrees vertically."""

    eye: Sequence[float]
    target: Sequence[float] = (0.0, 0.0, 0.0)
    fov: float = 30.0


@dataclass(frozen=True, eq=False)
class Picture:
    """What `Scene.render` returns. Rows run from the top down, and the arrays are yours to change.

    Attributes:
        color: (height, width, 4) bytes of sRGB, with straight alpha.
        depth: (height, width) distances along the camera's axis. The background is infinite.
        ids: (height, width) numbers of prims, which last for the process. The background is 0.
        paths: The path of each number in `ids`.
        linear: If it was asked for, (height, width, 4) of linear light, premultiplied.
    """

    color: NDArray[np.uint8]
    depth: NDArray[np.float32]
    ids: NDArray[np.uint32]
    paths: dict[int, str]
    linear: NDArray[np.float32] | None

    def mask(self, path: str) -> NDArray[np.bool_]:
        """(height, width): whether each pixel shows the prim at `path`, or one beneath it."""
        prefix = str(path).rstrip("/") + "/"
        chosen = [number for number, own in self.paths.items() if f"{own}/".startswith(prefix)]
        return np.isin(self.ids, chosen)


def unpacked(picture: _native.Picture) -> Picture:
    width, height = picture["size"]
    linear = picture["linear"]
    return Picture(
        color=np.frombuffer(picture["color"], np.uint8).reshape(height, width, 4),
        depth=np.frombuffer(picture["depth"], np.float32).reshape(height, width),
        ids=np.frombuffer(picture["ids"], np.uint32).reshape(height, width),
        paths=picture["paths"],
        linear=np.frombuffer(linear, np.float32).reshape(height, width, 4) if linear else None,
    )
