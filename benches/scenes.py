"""The scenes that primrow and Storm are compared on, written by Pixar's USD.

Each has about `count` cube meshes with a transform and a colour each. One in a hundred moves.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from pxr import Sdf, Vt

TYPES = Sdf.ValueTypeNames
CORNERS = [(i % 2 - 0.5, i // 2 % 2 - 0.5, i // 4 - 0.5) for i in range(8)]
COUNTS = Vt.IntArray([4] * 6)
INDICES = Vt.IntArray([0, 2, 3, 1, 4, 5, 7, 6, 0, 1, 5, 4, 2, 6, 7, 3, 0, 4, 6, 2, 1, 3, 7, 5])
POINTS = Vt.Vec3fArray(CORNERS)
LAST_FRAME = 48

# The files that the referenced and instanced scenes draw on, and the meshes in each.
ASSETS = 20
MESHES_IN_ASSET = 10


def author(prim: Sdf.PrimSpec, name: str, kind: Sdf.ValueTypeName, value: Any) -> Sdf.Path:
    attribute = Sdf.AttributeSpec(prim, name, kind)
    attribute.default = value
    return attribute.path


def place(prim: Sdf.PrimSpec, index: int, moves: bool) -> None:
    x, y, z = (2.0 * (index // 100**axis % 100) for axis in range(3))
    path = author(prim, "xformOp:translate", TYPES.Double3, (x, y, z))
    author(prim, "xformOpOrder", TYPES.TokenArray, ["xformOp:translate"])
    for frame in range(LAST_FRAME + 1) if moves else ():
        prim.layer.SetTimeSample(path, frame, (x, y + frame / LAST_FRAME, z))


def cube(parent: Sdf.PrimSpec, name: str, is_distinct: bool) -> Sdf.PrimSpec:
    mesh = Sdf.PrimSpec(parent, name, Sdf.SpecifierDef, "Mesh")
    points = POINTS
    if is_distinct:
        points = Vt.Vec3fArray([tuple(x * random.uniform(1, 1.2) for x in p) for p in CORNERS])
    author(mesh, "points", TYPES.Point3fArray, points)
    author(mesh, "extent", TYPES.Float3Array, [(-0.6,) * 3, (0.6,) * 3])
    author(mesh, "faceVertexCounts", TYPES.IntArray, COUNTS)
    author(mesh, "faceVertexIndices", TYPES.IntArray, INDICES)
    author(mesh, "subdivisionScheme", TYPES.Token, "none")
    color = (random.random(), random.random(), random.random())
    author(mesh, "primvars:displayColor", TYPES.Color3fArray, [color])
    return mesh


def group(parent: Sdf.PrimSpec, name: str) -> Sdf.PrimSpec:
    return Sdf.PrimSpec(parent, name, Sdf.SpecifierDef, "Xform")


def parents(world: Sdf.PrimSpec, count: int) -> Iterator[tuple[int, Sdf.PrimSpec]]:
    """Each number below `count`, with a group for each thousand."""
    for first in range(0, count, 1000):
        parent = group(world, f"g{first}")
        yield from ((index, parent) for index in range(first, min(first + 1000, count)))


def cubes(world: Sdf.PrimSpec, count: int, is_distinct: bool) -> None:
    for index, parent in parents(world, count):
        place(cube(parent, f"c{index}", is_distinct), index, index % 100 == 0)


def assets(world: Sdf.PrimSpec, count: int, is_instanced: bool) -> None:
    for number in range(ASSETS):
        layer = new_layer(Path(world.layer.realPath).with_name(f"asset{number}.usdc"))
        for index in range(MESHES_IN_ASSET):
            place(cube(layer.rootPrims[0], f"part{index}", True), index, False)
        layer.Save()
    for index, parent in parents(world, count // MESHES_IN_ASSET):
        prim = group(parent, f"a{index}")
        prim.referenceList.Prepend(Sdf.Reference(f"./asset{random.randrange(ASSETS)}.usdc"))
        if is_instanced:
            prim.instanceable = True
        place(prim, index * MESHES_IN_ASSET, index % 100 == 0)


def deep(world: Sdf.PrimSpec, count: int) -> None:
    """Chains of a hundred levels, with ten meshes on each."""
    parent = world
    for index in range(count):
        if index % 10 == 0:
            parent = group(parent if index % 1000 else world, f"g{index}")
            place(parent, 1, False)
        place(cube(parent, f"c{index}", False), index, index % 100 == 0)


KINDS: dict[str, Callable[[Sdf.PrimSpec, int], None]] = {
    "identical": lambda world, count: cubes(world, count, False),
    "different": lambda world, count: cubes(world, count, True),
    "referenced": lambda world, count: assets(world, count, False),
    "instanced": lambda world, count: assets(world, count, True),
    "deep": deep,
}


def new_layer(file: Path) -> Sdf.Layer:
    layer = Sdf.Layer.CreateNew(str(file))
    layer.defaultPrim = group(layer.pseudoRoot, "World").name
    return layer


def provide(folder: Path, kind: str, count: int) -> Path:
    """Writes a scene, unless it is there already."""
    file = folder / f"{kind}-{count}" / "scene.usdc"
    if not file.exists():
        random.seed(0)
        file.parent.mkdir(parents=True, exist_ok=True)
        layer = new_layer(draft := file.with_name("draft.usdc"))
        layer.startTimeCode, layer.endTimeCode = 0, LAST_FRAME
        with Sdf.ChangeBlock():
            KINDS[kind](layer.rootPrims[0], count)
        layer.Save()
        draft.rename(file)
    return file
