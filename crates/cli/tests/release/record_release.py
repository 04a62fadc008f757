#!/usr/bin/env python3
"""record_release.py PROGRAM: record what a released `primrow` accepts, prints and writes.

`../cli/release.rs` holds today's program to it. Run this with a release only.
"""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).parent
PROGRAM = Path(sys.argv[1]).resolve()

# Each flag is recorded with its default, and with those of these that it accepts.
VALUES = ["8", "800", "0.5", "2:8", "0:8:2", "8,16", "8x8", "1,0.5,0", "/Prim", "/Prim:set=choice"]
VALUES += ["a.png", "a.apng", "a.gif", "a.pfm", "a.usda", "a.usd", "proxy,guide"]

REPORTS = [
    "inspect warned.usda --json",
    "inspect warned.usda --json --geometry",
    "bench load bound.usda --json",
    "bench load --prims 20 --json",
    "bench update bound.usda --json",
    "bench update --prims 20,40 --json",
    "bench upload --rows 64 --json",
    "bench draw --prims 20 --size 8x8 --json",
    "bench hair --strands 20 --json",
    "bench hair --strands 20 --points 4 --guides 6 --json",
    "bench blend --points 20 --json",
]

LAYERS = {
    "bound.usda": "groom bind strands.usda --target scalp.usda",
    "grown.usda": "groom grow scalp.usda --strands 4 --points 4 --length 0.1",
    "simulated.usda": "groom bind strands.usda --target scalp.usda --simulate",
    "baked.usda": "bake simulated.usda --refine 1",
}
TIMES = [0, 2.5, 4]


def run(line: str, check: bool = True) -> subprocess.CompletedProcess[str]:
    command = [str(PROGRAM), *line.split()]
    return subprocess.run(command, cwd=HERE / "layers", capture_output=True, text=True, check=check)


def usages(command: str) -> Iterator[str]:
    """The command, each use of each of its flags, and the same for its subcommands."""
    text = run(f"{command} -h").stdout
    yield command
    flag = r"^ +(?:(-\w), )?(--[\w-]+)( <\S+>)?(?:.*\[default: (\S+)\])?"
    for short, long, takes_value, default in re.findall(flag, text, re.MULTILINE):
        for name in filter(None, [short, long]):
            uses = [f"{command} {name}"]
            if takes_value:
                uses = [f"{command} {name}={value}" for value in [default, *VALUES] if value]
            accepted = [use for use in uses if run(f"{use} --help", check=False).returncode == 0]
            assert accepted, f"add a value for {command} {name}"
            # A flag that takes any text needs only one example.
            yield from accepted[:1] if len(accepted) >= len(VALUES) else dict.fromkeys(accepted)
    listed = text.partition("Commands:\n")[2].partition("\n\n")[0]
    for name in re.findall(r"^  (?!help)(\w+)", listed, re.MULTILINE):
        yield from usages(f"{command} {name}")


def outline(value: object) -> object:
    """The value with the name of its type for each scalar, and no element of a list twice."""
    if isinstance(value, dict):
        return {key: outline(inner) for key, inner in value.items()}
    if isinstance(value, list):
        distinct = {json.dumps(outline(inner)) for inner in value}
        return [json.loads(inner) for inner in sorted(distinct)]
    return {bool: "boolean", int: "integer", float: "number", str: "string"}[type(value)]


def points(layer: str, time: float) -> dict[str, list[list[float]]]:
    report = json.loads(run(f"inspect {layer} --time {time} --json --geometry").stdout)
    assert not report["warnings"], report["warnings"]
    draws = sorted(report["draws"], key=lambda draw: draw["path"])
    return {it["path"]: [[round(x, 6) for x in point] for point in it["points"]] for it in draws}


def write_json(name: str, entries: dict[str, object]) -> None:
    lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items()]
    (HERE / name).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def main() -> None:
    (HERE / "usage.txt").write_text("".join(f"primrow{usage}\n" for usage in usages("")))
    for layer, line in LAYERS.items():
        run(f"{line} -o {layer}")
    moments = [(layer, time) for layer in LAYERS for time in TIMES]
    write_json("points.json", {f"{it} --time {time}": points(it, time) for it, time in moments})
    write_json("keys.json", {line: outline(json.loads(run(line).stdout)) for line in REPORTS})


if __name__ == "__main__":
    main()
