"""Checks composition against Pixar's USD, on seeded random scenes that are dense with arcs.

    random_scenes.py LIST_PRIMS COUNT [FIRST_SEED]

LIST_PRIMS is the built `list_prims` example. Every spec prepends an API schema of its own, so a
prim's list of them is the whole order of its opinions. Types, time offsets, splines and the targets
of relationships are compared too. A scene that differs is kept in `target/random_scenes`.

USD never finishes opening a scene in which a prim holds itself, and fails its own assertions on
some others. On a few it finishes only if its threads happen to meet the right instance first. Such
a seed is counted apart and replaced by the next; primrow must still answer.
"""

from __future__ import annotations

import contextlib
import math
import multiprocessing
import random
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path

from pxr import Sdf, Tf, Usd, UsdUtils, Work

FOLDER = Path("target/random_scenes")
TIME = 7.25
ROOTS = "ABCD"
NAMES = "xyz"
# The layers of each stack, from the strongest.
STACKS = [["root", "sub"], ["asset", "assetsub"], ["part"]]
EDITS = ["prepend ", "prepend ", "prepend ", "append ", "", "delete ", "add ", "reorder "]
# Of processor time, so that a busy machine compares the same scenes.
SECONDS_FOR_USD = 1
# Only a hang takes this long, even in a debug build.
SECONDS_FOR_PRIMROW = 60
# USD's default leaves out what is not loaded, and it takes a few prims for that whose payloads it
# has composed.
SHOWN = Usd.PrimIsActive & Usd.PrimIsDefined & ~Usd.PrimIsAbstract

# A prim's type, API schemas, targets and number.
Line = list[str]
Prims = dict[str, Line]


@dataclass
class Writer:
    """Writes the layers of one scene."""

    rng: random.Random
    density: float
    # The share of arcs that may lead anywhere. The others lead on to later prims and stacks.
    wildness: float
    specs: int = 0

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def path(self, least: int = 1, after: str = "") -> str:
        """If it is not wild, it lies under a later root prim than `after`."""
        is_tame = after and not self.chance(self.wildness)
        roots = (ROOTS + "E")[ROOTS.index(after[1]) + 1 :] if is_tame else ROOTS
        depth = max(least, self.rng.choice([1, 1, 1, 2, 2, 3]))
        names = [
            self.rng.choice(roots[:-1] if is_tame and roots[1:] else roots),
            *self.rng.choices(NAMES, k=depth - 1),
        ]
        return "/" + "/".join(names)

    def offset(self) -> str:
        offset, scale = self.rng.choice([-3, -1, 1, 2]), self.rng.choice([1, 2, 0.5])
        return f" (offset = {offset}; scale = {scale})" if self.chance(0.3) else ""

    def reference(self, stack: int, prim: str) -> str:
        later = [layers[0] for layers in STACKS[stack + 1 :]]
        anywhere = [layers[0] for layers in STACKS]
        if self.chance(0.3) or (not later and not self.chance(self.wildness)):
            return f"<{self.path(after=prim)}>{self.offset()}"
        name = self.rng.choice(later if later and not self.chance(self.wildness) else anywhere)
        asset = '`"./${FILE}.usda"`' if self.chance(0.05) else f"./{name}.usda"
        return f"@{asset}@{f'<{self.path()}>' if self.chance(0.8) else ''}{self.offset()}"

    def class_path(self, prim: str) -> str:
        parent, name = prim.rsplit("/", 1)
        siblings = NAMES if self.chance(self.wildness) else NAMES[NAMES.find(name) + 1 :]
        if parent and siblings and self.chance(0.5):
            return f"<{parent}/{self.rng.choice(siblings)}>"
        return f"<{self.path(after=prim)}>"

    def metadata(self, stack: int, prim: str, sets: list[str]) -> str:
        self.specs += 1
        lines = [f'prepend apiSchemas = ["s{self.specs}"]']
        for key in ["references", "payload", "inherits", "specializes"]:
            if self.chance(self.density * (0.5 if key in ("payload", "specializes") else 1)):
                count = self.rng.choice([1, 1, 2])
                is_class = key in ("inherits", "specializes")
                arcs = [
                    self.class_path(prim) if is_class else self.reference(stack, prim)
                    for _ in range(count)
                ]
                lines.append(f"{self.rng.choice(EDITS)}{key} = [{', '.join(dict.fromkeys(arcs))}]")
        if sets and self.chance(0.9):
            lines.append(f"prepend variantSets = {sets}")
        chosen = [name for name in "vw" if self.chance(0.6 if name in sets else 0.1)]
        choices = ["x", "y", "x", "y", "", "`${CHOICE}`"]
        selections = [f'string {name} = "{self.rng.choice(choices)}"' for name in chosen]
        if selections:
            lines.append("variants = {\n" + "\n".join(selections) + "\n}")
        if self.chance(0.12):
            lines.append(f"instanceable = {self.rng.choice(['true', 'true', 'false'])}")
        if self.chance(0.02):
            lines.append(f"active = {self.rng.choice(['true', 'false'])}")
        return "(\n" + "\n".join(lines) + "\n)"

    def spline(self) -> str:
        rng = self.rng
        is_hermite = self.chance(0.3)

        def tangent() -> str:
            slope = rng.uniform(-2, 2)
            return f"({slope})" if is_hermite else f"({rng.uniform(0, 5)}, {slope})"

        times = sorted(rng.sample(range(-8, 24), rng.randrange(1, 5)))
        rules = ["held", "linear", "sloped(0.5)", "loop repeat", "loop reset", "loop oscillate"]
        lines = ["hermite" if is_hermite else "bezier"]
        lines += [f"{side}: {rng.choice(rules)}" for side in ("pre", "post")]
        # USD takes the slope beyond inner loops from knots that the loops replace.
        if self.chance(0.3) and "linear" not in "".join(lines):
            lines.append(f"loop: ({times[0]}, {times[0] + 5.1}, 1, 2, 3)")
        for time in times:
            before = f"{rng.uniform(-9, 9)} & " if self.chance(0.1) else ""
            after = rng.choice(["held", "linear", f"curve {tangent()}", f"curve {tangent()}"])
            lines.append(f"{time}: {before}{rng.uniform(-9, 9)}; pre {tangent()}; post {after}")
        return "double primrow:number.spline = {\n" + ",\n".join(lines) + ",\n}"

    def body(self, stack: int, prim: str, depth: int, nesting: int) -> str:
        """The metadata and the content of a prim or a variant."""
        sets = [name for name in "vw" if nesting < 2 and self.chance(self.density * 0.6)]
        lines = [self.metadata(stack, prim, sets), "{"]
        if self.chance(0.3):
            lines.append("double primrow:number.timeSamples = {-1000: -1000, 1000: 1000}")
        elif self.chance(0.1):
            lines.append(self.spline())
        if self.chance(0.1):
            lines.append(f"prepend rel primrow:target = <{self.path()}>")
        for name in NAMES:
            if depth < 3 and self.chance(0.6 / depth / (1 + nesting)):
                lines.append(self.prim(stack, f"{prim}/{name}", depth + 1, nesting))
        for name in sets:
            variants = [f'"{c}" {self.body(stack, prim, depth, nesting + 1)}' for c in "xy"]
            lines.append(f'variantSet "{name}" = {{\n' + "\n".join(variants) + "\n}")
        return "\n".join([*lines, "}"])

    def prim(self, stack: int, path: str, depth: int, nesting: int) -> str:
        head = self.rng.choice(
            ["def", "def", "def Xform", "def Scope", "def Cube", "over"] * 3 + ["class"]
        )
        return f'{head} "{path.rsplit("/", 1)[1]}" {self.body(stack, path, depth, nesting)}'

    def layer(self, stack: int, sublayers: list[str]) -> str:
        rng = self.rng
        lines = [f'defaultPrim = "{rng.choice(ROOTS)}"']
        lines += [f"subLayers = [@./{name}.usda@{self.offset()}]" for name in sublayers]
        if self.chance(0.2):
            lines.append(f"timeCodesPerSecond = {rng.choice([12, 48])}")
        if self.chance(0.4):
            lines.append(
                f'expressionVariables = {{\nstring FILE = "{rng.choice(["asset", "part"])}"\n'
                f'string CHOICE = "{rng.choice("xy")}"\n}}'
            )
        if self.chance(self.density * 1.5):
            sources = dict.fromkeys(self.path(2) for _ in range(rng.choice([1, 1, 2, 3])))
            targets = [
                f"{s[:2]}{self.path(2)[2:]}" if self.chance(0.8) else self.path() for s in sources
            ]
            moves = [f"<{s}>: <{t if self.chance(0.9) else ''}>" for s, t in zip(sources, targets)]
            lines.append(f"relocates = {{ {', '.join(moves)} }}")
        prims = [self.prim(stack, f"/{name}", 1, 0) for name in ROOTS if self.chance(0.7)]
        return "#usda 1.0\n(\n" + "\n".join(lines) + "\n)\n" + "\n".join(prims) + "\n"


def write_scene(seed: int) -> Path:
    rng = random.Random(seed)
    writer = Writer(rng, rng.choice([0.08, 0.12, 0.16]), rng.choice([0, 0.1, 0.2]))
    folder = FOLDER / str(seed)
    folder.mkdir(parents=True, exist_ok=True)
    for stack, layers in enumerate(STACKS):
        for place, name in enumerate(layers):
            (folder / f"{name}.usda").write_text(writer.layer(stack, layers[place + 1 :]))
    return folder / "root.usda"


def describe(prim: Usd.Prim) -> Line:
    schemas = prim.GetMetadata("apiSchemas")
    number = prim.GetAttribute("primrow:number")
    value = number.Get(TIME) if number else None
    target = prim.GetRelationship("primrow:target")
    targets: list[Sdf.Path] = target.GetTargets() if target else []
    # Inside an instance, targets are those of whichever instance is its prototype's source.
    return [
        prim.GetTypeName(),
        ",".join(schemas.GetAddedOrExplicitItems() if schemas else []),
        "any" if prim.IsInstanceProxy() else ",".join(map(str, targets)),
        "-" if value is None else str(value),
    ]


def in_usd(file: str, mask: Sdf.Path = Sdf.Path.absoluteRootPath) -> tuple[Usd.Stage, Prims]:
    signal.setitimer(signal.ITIMER_PROF, SECONDS_FOR_USD)
    stage = Usd.Stage.OpenMasked(file, Usd.StagePopulationMask([mask]))
    traversed = stage.Traverse(Usd.TraverseInstanceProxies(SHOWN))
    prims = {str(prim.GetPath()): describe(prim) for prim in traversed}
    signal.setitimer(signal.ITIMER_PROF, 0)
    return stage, prims


def is_same(ours: Line | None, theirs: Line | None) -> bool:
    if not ours or not theirs:
        return ours == theirs
    if ours[:2] != theirs[:2] or theirs[2] not in ("any", ours[2]):
        return False
    if "-" in (ours[3], theirs[3]):
        return ours[3] == theirs[3]
    # USD finds a time on a Bezier segment to about five digits.
    return math.isclose(float(ours[3]), float(theirs[3]), abs_tol=1e-3)


def from_other_sources(stage: Usd.Stage, path: Sdf.Path) -> Iterator[Line | None]:
    """What a prim in an instance is with each instance as the source of their prototype.

    USD takes whichever a thread meets first. Where cycles or implied classes make them differ, any
    of them is right.
    """
    everything = Usd.TraverseInstanceProxies(Usd.PrimAllPrimsPredicate)
    for above in map(stage.GetPrimAtPath, path.GetPrefixes()[:-1]):
        for other in stage.Traverse(everything) if above and above.IsInstance() else []:
            if other.GetPrototype() == above.GetPrototype():
                masked, _ = in_usd(stage.GetRootLayer().identifier, other.GetPath())
                prim = masked.GetPrimAtPath(path.ReplacePrefix(above.GetPath(), other.GetPath()))
                between = (
                    prim.GetPath().GetPrefixes()[other.GetPath().pathElementCount :] if prim else []
                )
                specifiers = {masked.GetPrimAtPath(step).GetSpecifier() for step in between}
                yield (
                    describe(prim) if specifiers == {Sdf.SpecifierDef} and prim.IsActive() else None
                )


def open_from_every_source(stage: Usd.Stage) -> None:
    """Lets the timer end the process if USD hangs with some instance as a prototype's source."""
    for prim in stage.TraverseAll():
        if prim.IsInstance():
            in_usd(stage.GetRootLayer().identifier, prim.GetPath())


def difference(file: str, ours: Prims) -> tuple[int, str | None]:
    """The number of prims in USD, and the first that differs."""
    stage, theirs = in_usd(file)
    for path in sorted(ours.keys() | theirs.keys(), key=len):
        found = ours.get(path)
        others = from_other_sources(stage, Sdf.Path(path))
        if not is_same(found, theirs.get(path)) and not any(is_same(found, it) for it in others):
            open_from_every_source(stage)
            return len(theirs), f"{path} is {found}, and in USD {theirs.get(path)}"
    return len(theirs), None


def serve(connection: Connection) -> None:
    """Answers with each difference, in a process that a timer ends if USD does not."""
    quiet = UsdUtils.CoalescingDiagnosticDelegate()
    Work.SetConcurrencyLimit(1)
    Usd.Stage.SetGlobalVariantFallbacks({"w": ["y"]})
    with contextlib.suppress(Tf.ErrorException):
        while True:
            connection.send(difference(*connection.recv()))
            quiet.TakeUncoalescedDiagnostics()


class Pixar:
    def __init__(self) -> None:
        self.connection, theirs = multiprocessing.Pipe()
        self.process = multiprocessing.Process(target=serve, args=[theirs], daemon=True)
        self.process.start()
        theirs.close()

    def compare(self, file: Path, ours: Prims) -> tuple[int, str | None] | None:
        """None if USD hangs or crashes, after which this is of no more use."""
        self.connection.send((str(file), ours))
        try:
            return self.connection.recv()
        except EOFError:
            return None


class Primrow:
    def __init__(self, program: str) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(program, stdin=pipe, stdout=pipe, text=True)

    def prims(self, file: Path) -> tuple[Prims, str]:
        """Also gives the last line, which is empty after a hang or a crash."""
        assert self.process.stdin and self.process.stdout
        watchdog = threading.Timer(SECONDS_FOR_PRIMROW, self.process.kill)
        watchdog.start()
        print(file, file=self.process.stdin, flush=True)
        prims = {}
        while (line := self.process.stdout.readline()).startswith("/"):
            path, *fields = line.rstrip().split("|")
            prims[path] = fields
        watchdog.cancel()
        return prims, line.strip()


def main() -> int:
    program, count, seed = sys.argv[1], int(sys.argv[2]), int((sys.argv[3:] or ["0"])[0])
    pixar = Pixar()
    primrow = Primrow(program)
    compared = failed = endless = prims = 0
    slowest = 0.0
    while compared < count:
        file = write_scene(seed)
        ours, last = primrow.prims(file)
        verdict = pixar.compare(file, ours)
        problem = None
        if not last:
            problem = "primrow gave no answer"
            primrow = Primrow(program)
        elif last.startswith("end"):
            slowest = max(slowest, float(last.split()[1]))
        if verdict is None:
            pixar = Pixar()
            endless += 1
        else:
            compared += 1
            prims += verdict[0]
            problem = problem or (verdict[1] if last.startswith("end") else last)
        if problem:
            failed += 1
            print(f"{file}: {problem}", flush=True)
        else:
            shutil.rmtree(file.parent)
        seed += 1
    print(f"Of {count} scenes with {prims} prims, {failed} differ.")
    print(f"USD can't open {endless} others.")
    print(f"The slowest took {slowest:.3f} s to open.")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
