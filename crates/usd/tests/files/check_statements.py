#!/usr/bin/env python3
"""Confirms the verdicts of statements.txt with Pixar's USD. Needs `pip install usd-core`."""

import sys
from pathlib import Path

from pxr import Sdf, Tf

PLACES = {
    "layer": "(\n{}\n)\n",
    "prim": 'def "A" {{\ndef "B" (\n{}\n) {{}}\n}}\n',
    "attribute": 'def "A" {{\nfloat a (\n{}\n)\n}}\n',
    "property": 'def "A" {{\n{}\n}}\n',
}


def verdict(place: str, statement: str) -> str:
    text = "#usda 1.0\n" + PLACES[place].format(statement)
    try:
        return "parses" if Sdf.Layer.CreateAnonymous(".usda").ImportFromString(text) else "fails"
    except Tf.ErrorException:
        return "fails"


def main() -> None:
    lines = Path(__file__).with_name("statements.txt").read_text().splitlines()
    wrong = [line for line in lines if not line.startswith(verdict(*line.split(" ", 2)[1:]))]
    print(*wrong, f"{len(wrong)} of {len(lines)} verdicts are wrong", sep="\n")
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
