#!/usr/bin/env python3
"""Generate scenes, run Pixar's Storm and primrow in turn on each, and print the ratios.

Run it with a Python that has USD's imaging modules, or through `cargo xtask storm`.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median

import scenes

Figures = dict[str, float]

COLUMNS = ("first_frame_ms", "peak_rss_mb", "update_ms")
RUNS = 5


def measure(command: list[str | Path], **environment: str) -> Figures:
    run = subprocess.run(command, env=os.environ | environment, capture_output=True, check=False)
    if run.returncode:
        sys.exit(f"error: {command[1]} failed: {run.stderr.decode(errors='replace')}")
    return dict(json.loads(run.stdout))


def storm(file: Path) -> Figures:
    """For each figure, the better of Storm's two modes."""
    command: list[str | Path] = [sys.executable, Path(__file__).with_name("storm.py"), file]
    modes = [measure(command, USDIMAGINGGL_ENGINE_ENABLE_SCENE_INDEX=mode) for mode in "10"]
    for mode in modes:
        mode["update_ms"] = mode["moving_ms"] - mode["still_ms"]
    return {key: min(mode[key] for mode in modes) for key in COLUMNS}


def primrow(program: Path, file: Path) -> Figures:
    load, update = (measure([program, "bench", b, file, "--json"]) for b in ("load", "update"))
    return update | load


def medians(runs: list[Figures]) -> Figures:
    return {key: median(run[key] for run in runs) for key in COLUMNS if runs}


def cell(ours: float, theirs: float | None) -> str:
    figure = f"{ours:,.0f}" if ours >= 100 else f"{ours:.3g}"
    if theirs is not None and theirs <= 0:
        return f"{figure} / lost in noise"
    return figure if theirs is None else f"{figure} / {theirs:,.0f}: **{theirs / ours:.1f}×**"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--primrow", type=Path, default=Path("target/release/primrow"))
    parser.add_argument("--folder", type=Path, default=Path("out/scenes"))
    parser.add_argument("--kinds", nargs="+", choices=scenes.KINDS, default=list(scenes.KINDS))
    parser.add_argument("--sizes", nargs="+", type=int, default=[10_000, 100_000])
    parser.add_argument(
        "--storm-up-to", type=int, default=100_000, help="Storm takes 20 GB for a million meshes"
    )
    arguments = parser.parse_args()

    print("| Scene | Meshes | First frame, ms | Peak memory, MB | 1% moving, ms |")
    print("| --- | ---: | ---: | ---: | ---: |")
    for size in arguments.sizes:
        for kind in arguments.kinds:
            # In a process of its own, since children start with their parent's peak of memory.
            with ProcessPoolExecutor(1) as writer:
                file = writer.submit(scenes.provide, arguments.folder, kind, size).result()
            our_runs, their_runs = [], []
            for _ in range(RUNS):
                their_runs += [storm(file)] if size <= arguments.storm_up_to else []
                our_runs.append(primrow(arguments.primrow, file))
            ours, theirs = medians(our_runs), medians(their_runs)
            cells = " | ".join(cell(ours[key], theirs.get(key)) for key in COLUMNS)
            print(f"| {kind} | {size:,} | {cells} |", flush=True)
    machine = f"{our_runs[0]['device']} and {our_runs[0]['cpu']}"
    print(f"\nEach cell is primrow / Storm, as medians of {RUNS} runs, on {machine}.")


if __name__ == "__main__":
    main()
