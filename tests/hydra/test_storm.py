"""With the plugin, usdrecord and Storm show the hair where primrow deforms it to.

usage: test_storm.py USDRECORD PRIMROW PLUGIN_FOLDER SCENE

The pictures are left in the current folder.
"""

import json
import os
import subprocess
import sys

from pxr import Gf, Usd, UsdGeom
from PySide6.QtGui import QImage

USDRECORD, PRIMROW, PLUGIN, SCENE = sys.argv[1:]
TIMES = (0, 12, 30)


def record(scene: str, name: str, plugin: str = "") -> list[bytes]:
    """Storm's pictures at each time, from one run."""
    frames = ",".join(map(str, TIMES))
    flags = ["--renderer", "Storm", "--camera", "/World/Camera", "--imageWidth", "480"]
    command = [sys.executable, USDRECORD, *flags, "--frames", frames, scene, f"{name}.##.png"]
    subprocess.run(command, check=True, env=os.environ | {"PXR_PLUGINPATH_NAME": plugin})
    images = [QImage(f"{name}.{time:02}.png") for time in TIMES]
    return [bytes(image.constBits()) for image in images]


def write_deformed(file: str) -> None:
    """Writes a layer over the scene with the curves' points as `primrow inspect` gives them."""
    stage = Usd.Stage.CreateInMemory()
    stage.GetRootLayer().subLayerPaths.append(SCENE)
    for time in TIMES:
        command = [PRIMROW, "inspect", SCENE, "--time", str(time), "--json", "--geometry"]
        for draw in json.loads(subprocess.check_output(command))["draws"]:
            if curves := UsdGeom.BasisCurves.Get(stage, draw["path"]):
                to_own = curves.ComputeLocalToWorldTransform(time).GetInverse()
                points = [Gf.Vec3f(to_own.Transform(Gf.Vec3d(point))) for point in draw["points"]]
                curves.GetPointsAttr().Set(points, time)
                curves.GetExtentAttr().Block()
    stage.GetRootLayer().Export(file)


def share_that_differs(first: bytes, second: bytes) -> float:
    """The share of the channels that are more than 8 of 255 apart."""
    return sum(abs(a - b) > 8 for a, b in zip(first, second, strict=True)) / len(first)


def main() -> None:
    write_deformed("deformed.usda")
    pictures = (
        record(SCENE, "plugin", PLUGIN),
        record("deformed.usda", "expected"),
        record(SCENE, "plain"),
    )
    for time, plugin, expected, plain in zip(TIMES, *pictures, strict=True):
        error, effect = share_that_differs(plugin, expected), share_that_differs(plugin, plain)
        print(f"time {time}: {error:.3%} differs from primrow's points, {effect:.3%} from rest")
        assert error < 0.001
        assert effect < 0.001 if time == 0 else effect > 0.01


if __name__ == "__main__":
    main()
