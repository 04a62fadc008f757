"""Opens, deforms and draws USD scenes and their hair on a Vulkan GPU.

    scene = primrow.open("shot.usda")
    scene.time = 12
    scene.render(size=(640, 360)).color  # a numpy array of shape (360, 640, 4)
    scene.points("/Hero/Hair")  # shape (n, 3): deformed, in world space

A wrong argument raises ValueError or TypeError, a file that can't be read or written raises
OSError, and anything else raises Error. Calls release the GIL, and Ctrl-C interrupts them.
"""

import atexit

from . import _native
from ._author import Baked, BoundCurves, GrownCurves, bake, bind, grow
from ._native import Error
from ._picture import Camera, Picture
from ._scene import Scene, VariantSet, open
from ._warnings import SceneWarning

__all__ = [
    "Baked",
    "BoundCurves",
    "Camera",
    "Error",
    "GrownCurves",
    "Picture",
    "Scene",
    "SceneWarning",
    "VariantSet",
    "bake",
    "bind",
    "grow",
    "open",
]
__version__: str = _native.VERSION

atexit.register(_native.wait_for_devices)
