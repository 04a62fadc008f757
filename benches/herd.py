#!/usr/bin/env python3
"""Time a herd of small simulated grooms, beside one groom with as many strands.

    herd.py PRIMROW

A small groom simulates every strand by default, and a large one an eighth of them. So each is timed
with the other's number of guides too.
"""

from __future__ import annotations

import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

STRANDS = 10_000
POINTS = 6

# The number of grooms, and the guides of each. The first and the last are the defaults.
CASES = [(100, 100), (1, 10_000), (100, 12), (1, 1250)]


def scene(grooms: int, guides: int) -> str:
    chance = random.Random(1)
    strands = STRANDS // grooms
    roots = [(chance.random(), chance.random()) for _ in range(strands)]
    points = [(x, y, 0.04 * index) for x, y in roots for index in range(POINTS)]
    animals = "".join(
        f"""def "A{index}" (references = </Animal>) {{
    double3 xformOp:translate = ({2 * index}, 0, 0)
    uniform token[] xformOpOrder = ["xformOp:translate"]
}}
"""
        for index in range(grooms)
    )
    return f"""#usda 1.0
(
    metersPerUnit = 1
    startTimeCode = 0
    endTimeCode = 48
)
class "Animal" {{
    def Mesh "Skin" {{
        int[] faceVertexCounts = [4]
        int[] faceVertexIndices = [0, 1, 2, 3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
        float xformOp:rotateY.timeSamples = {{0: 0, 24: 40, 48: -40}}
        uniform token[] xformOpOrder = ["xformOp:rotateY"]
    }}
    def BasisCurves "Fur" {{
        uniform token type = "linear"
        int[] curveVertexCounts = {[POINTS] * strands}
        point3f[] points = {points}
        rel hairProc:target = </Animal/Skin>
        bool hairProc:sim:enabled = true
        int hairProc:guides:count = {guides}
    }}
}}
{animals}"""


def bench(program: str, kind: str, file: Path, key: str) -> float:
    output = subprocess.check_output([program, "bench", kind, file, "--json"])
    return float(json.loads(output)[key])


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print("grooms  guides  first frame, ms  each frame, ms")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "herd.usda")
        for grooms, guides in CASES:
            file.write_text(scene(grooms, guides))
            first = bench(sys.argv[1], "load", file, "first_frame_ms")
            each = bench(sys.argv[1], "update", file, "update_ms")
            print(f"{grooms:6} {grooms * guides:7} {first:16.1f} {each:15.2f}")


if __name__ == "__main__":
    main()
