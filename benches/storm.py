#!/usr/bin/env python3
"""Time Pixar's Storm on one file, as `primrow bench load` and `update` time primrow.

    storm.py FILE

Prints JSON. It needs a Python with USD's imaging modules, such as conda-forge's `openusd`,
and an EGL driver. Frames are 64x64, and the camera faces away from the scene.
"""

from __future__ import annotations

import ctypes
import json
import resource
import statistics
import sys
import time
from collections.abc import Callable

from pxr import Gf, Usd, UsdImagingGL

FRAMES = 11

EGL_PLATFORM_SURFACELESS = 0x31DD
EGL_OPENGL_API = 0x30A2
EGL_NONE = 0x3038
# A pixel buffer for OpenGL, with 8 bits of red and 24 of depth.
EGL_CONFIG = (0x3033, 1, 0x3040, 8, 0x3024, 8, 0x3025, 24)
EGL_SIZE = (0x3057, 64, 0x3056, 64)
# Version 4.5, with the compatibility profile.
EGL_CONTEXT = (0x3098, 4, 0x30FB, 5, 0x30FD, 2)


def attributes(pairs: tuple[int, ...]) -> ctypes.Array[ctypes.c_int]:
    return (ctypes.c_int * (len(pairs) + 1))(*pairs, EGL_NONE)


def open_context() -> Callable[[], None]:
    """Makes an OpenGL context current, and returns its `glFinish`."""
    egl, pointer = ctypes.CDLL("libEGL.so.1"), ctypes.c_void_p
    for name in ("GetPlatformDisplay", "CreatePbufferSurface", "CreateContext", "GetProcAddress"):
        getattr(egl, "egl" + name).restype = pointer
    display = pointer(egl.eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS, None, None))
    egl.eglInitialize(display, None, None)
    egl.eglBindAPI(EGL_OPENGL_API)

    config, count = pointer(), ctypes.c_int()
    egl.eglChooseConfig(
        display, attributes(EGL_CONFIG), ctypes.byref(config), 1, ctypes.byref(count)
    )
    surface = pointer(egl.eglCreatePbufferSurface(display, config, attributes(EGL_SIZE)))
    context = pointer(egl.eglCreateContext(display, config, None, attributes(EGL_CONTEXT)))
    if not context or not egl.eglMakeCurrent(display, surface, surface, context):
        sys.exit("error: no OpenGL 4.5 context: install libegl1 and libgl1-mesa-dri")
    return ctypes.CFUNCTYPE(None)(egl.eglGetProcAddress(b"glFinish"))


def engine_facing_away() -> UsdImagingGL.Engine:
    engine = UsdImagingGL.Engine()
    engine.SetRenderViewport(Gf.Vec4d(0, 0, 64, 64))
    frustum = Gf.Frustum()
    frustum.SetPerspective(30, 1, 1, 10)
    frustum.position = Gf.Vec3d(0, 0, -1e6)
    engine.SetCameraState(frustum.ComputeViewMatrix(), frustum.ComputeProjectionMatrix())
    return engine


def main() -> None:
    finish = open_context()
    engine, parameters = engine_facing_away(), UsdImagingGL.RenderParams()

    start = time.perf_counter()
    stage = Usd.Stage.Open(sys.argv[1])
    open_ms = (time.perf_counter() - start) * 1e3

    def frame_ms(time_code: float) -> float:
        start = time.perf_counter()
        parameters.frame = time_code
        engine.Render(stage.GetPseudoRoot(), parameters)
        finish()
        return (time.perf_counter() - start) * 1e3

    first, last = stage.GetStartTimeCode(), stage.GetEndTimeCode()
    first_frame_ms = open_ms + frame_ms(first)
    peak_rss_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6

    step = min(1.0, (last - first) / FRAMES)
    times = [first + step * (frame + 1) for frame in range(FRAMES)]
    result = {
        "first_frame_ms": first_frame_ms,
        "peak_rss_mb": peak_rss_mb,
        "moving_ms": statistics.median(map(frame_ms, times)),
        "still_ms": statistics.median(frame_ms(times[-1]) for _ in times),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
