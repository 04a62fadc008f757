#!/usr/bin/env python3
"""Time opening scenes of many files and many arcs, beside Pixar's `Usd.Stage.Open`.

primrow's figures are those of the whole process `primrow inspect`, which also starts the device and
puts the scene on it. Pixar's time is that of the call alone, and its memory includes Python.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

SCENES = ["assets:2000", "sublayers:3000", "overrides:20000", "relocated:20000", "collections:3000"]
RUNS = 5
OPEN = """
import sys, time
from pxr import Usd
wall, processor = time.perf_counter(), time.process_time()
stage = Usd.Stage.Open(sys.argv[1])
print(time.process_time() - processor, time.perf_counter() - wall)
"""

# Seconds of processor time and by the clock, and peak megabytes.
Figures = tuple[float, float, float]


def measure(command: list[str | Path]) -> tuple[Figures, str]:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"error: {command[0]} failed on {command[-1]}")
    wall = time.perf_counter() - start
    return (usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024), output


def pixar(file: Path) -> Figures:
    (_, _, memory), output = measure([sys.executable, "-c", OPEN, file])
    processor, wall = map(float, output.split())
    return processor, wall, memory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("make_scenes", type=Path, help="the script that writes the scenes")
    parser.add_argument("--primrow", type=Path, default=Path("target/release/primrow"))
    parser.add_argument("--folder", type=Path, default=Path("out/scenes"))
    parser.add_argument("--scenes", nargs="+", default=SCENES, metavar="KIND:COUNT")
    arguments = parser.parse_args()

    print("| Scene | Processor, s | Clock, s | Peak memory, MB |")
    print("| --- | ---: | ---: | ---: |")
    for kind, count in (scene.split(":") for scene in arguments.scenes):
        folder = arguments.folder / f"{kind}{count}"
        if not folder.exists():
            measure([sys.executable, arguments.make_scenes, kind, count, folder])
        file = min(folder.glob("scene.usd*"))
        inspect: list[str | Path] = [arguments.primrow, "inspect", file]
        runs = [(measure(inspect)[0], pixar(file)) for _ in range(RUNS)]
        cells = []
        for column, digits in enumerate([2, 2, 0]):
            ours, theirs = (median(run[side][column] for run in runs) for side in range(2))
            cells.append(f"{ours:.{digits}f} / {theirs:.{digits}f}")
        print(f"| {kind} {count} | {' | '.join(cells)} |", flush=True)
    print(f"\nEach cell is primrow / Pixar's USD, as medians of {RUNS} runs.")


if __name__ == "__main__":
    main()
