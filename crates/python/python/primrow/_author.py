"""Binding, growing and baking: each writes a USD layer.

A layer appears whole or not at all, and never replaces a file that it was made from.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from . import _arguments, _native
from ._arguments import PURPOSES, File, Names, Variants
from ._warnings import issue


class BoundCurves(NamedTuple):
    """One curves prim that `bind` wrote.

    Attributes:
        path: Its path in the new scene.
        targets: The number of its strands on each mesh.
        method: "skinprim", "root UV" or "nearest point".
        failed: The strands that the method could not bind, and that are bound by nearest point.
        median_distance: How far roots stand from the surface, at the median.
        largest_distance: The same, at most.
    """

    path: str
    targets: dict[str, int]
    method: str
    failed: list[int]
    median_distance: float
    largest_distance: float


class GrownCurves(NamedTuple):
    """One curves prim that `grow` wrote, with the mesh that carries it."""

    path: str
    target: str
    strands: int


class Baked(NamedTuple):
    """The number of prims that `bake` found deformed, and the time codes that it stored."""

    prims: int
    times: list[float]


def bind(
    groom: File,
    target: File,
    output: File,
    *,
    curves: Names = (),
    meshes: Names = (),
    scale: float = 1.0,
    rotate_x: float = 0.0,
    time: float | None = None,
    color: Sequence[float] | None = None,
    width: float | None = None,
    replace: bool = False,
    simulate: bool = False,
    colliders: Names = (),
    variants: Variants | None = None,
    meters_per_unit: float | None = None,
) -> list[BoundCurves]:
    """Binds the strands of `groom` to the meshes of `target`, and writes a scene with both.

    Args:
        output: A .usda or .usdc file.
        curves: Curves to bind, or prims above some. By default, all.
        meshes: Meshes that carry the hair, or prims above some. By default, all.
        scale: Scales the groom first, if it is in other units than the meshes.
        rotate_x: Rotates it about X first, in degrees, if it has another up axis.
        time: The time code at which the groom fits the meshes. By default, the start.
        color: A linear colour that replaces the groom's own look.
        width: The width at the widest point, in the meshes' units.
        replace: Switches off curves of `target` that have the same strands.
        simulate: Lets the hair swing under gravity and motion.
        colliders: Spheres, capsules and meshes of `target` that simulated hair stays out of.
        variants: Selections in `target`, as {"/Prim": {"set": "choice"}}.
        meters_per_unit: The size of a unit. By default that of the USD input, or else 1.
    """
    prims, warnings = _native.bind(
        os.fspath(output),
        _meshes(target, meshes, colliders, variants, meters_per_unit),
        {
            "groom": os.fspath(groom),
            "curves": _arguments.names(curves),
            "scale": scale,
            "rotate_x": rotate_x,
            "time": time,
            "color": color,
            "width": width,
            "replace": replace,
            "simulate": simulate,
        },
    )
    issue(warnings)
    return [BoundCurves(*prim) for prim in prims]


def grow(
    surface: File,
    output: File,
    *,
    strands: int,
    seed: int = 0,
    meshes: Names = (),
    density: File | None = None,
    length: float | None = None,
    width: float | None = None,
    points: int = 5,
    droop: float = 0.4,
    frizz: float = 0.25,
    clump: float = 0.5,
    color: Sequence[float] | None = None,
    simulate: bool = False,
    colliders: Names = (),
    variants: Variants | None = None,
    meters_per_unit: float | None = None,
) -> list[GrownCurves]:
    """Grows fur on the meshes of `surface`, and writes a scene with both.

    Args:
        output: A .usda or .usdc file.
        strands: Their number, on all meshes together.
        seed: The same seed grows the same fur.
        density: Where fur grows, from 0 to 1: a PNG or JPEG over the meshes' texture coordinates,
            or, with no extension, the name of a primvar.
        length: The mean length. By default it goes by the size of the meshes.
        width: The width at the root. By default, enough to cover the meshes.
        points: The control points of each strand.
        droop: How far strands bend downward, from 0 to 1.
        frizz: How far they stray from each other, from 0 to 1.
        clump: How far their tips gather into tufts, from 0 to 1.
        color: A linear colour. By default, the mesh's at each root.

    The other arguments are those of `bind`.
    """
    name = None if density is None else os.fspath(density)
    is_image = name is not None and os.path.splitext(name)[1] != ""
    prims, warnings = _native.grow(
        os.fspath(output),
        _meshes(surface, meshes, colliders, variants, meters_per_unit),
        {
            "strands": strands,
            "seed": seed,
            "density_primvar": None if is_image else name,
            "density_image": name if is_image else None,
            "length": length,
            "width": width,
            "points": points,
            "droop": droop,
            "frizz": frizz,
            "clump": clump,
            "color": color,
            "simulate": simulate,
        },
    )
    issue(warnings)
    return [GrownCurves(*prim) for prim in prims]


def bake(
    file: File,
    output: File,
    *,
    frames: tuple[float, float] | tuple[float, float, float] | None = None,
    variants: Variants | None = None,
    mask: Names = (),
    purposes: Names = PURPOSES,
    refine: int = 0,
    allow_kernels: bool = False,
    device: str | int | None = None,
) -> Baked:
    """Writes a layer over `file` with its deformed points, which any USD program shows.

    Args:
        output: A .usda or .usdc file.
        frames: (first, last) or (first, last, step); both ends count. By default, the scene's own.

    The other arguments are those of `open`.
    """
    if frames is not None and (not isinstance(frames, (tuple, list)) or len(frames) not in (2, 3)):
        raise ValueError("write frames as (first, last) or (first, last, step)")
    baked, warnings = _native.bake(
        os.fspath(output),
        _arguments.opening(file, None, variants, mask),
        _arguments.residence(purposes, refine, allow_kernels, device),
        None if frames is None else (*frames, 1.0)[:3],
    )
    issue(warnings)
    return Baked(*baked)


def _meshes(
    file: File,
    prims: Names,
    colliders: Names,
    variants: Variants | None,
    meters_per_unit: float | None,
) -> _native.Meshes:
    return {
        "file": os.fspath(file),
        "prims": _arguments.names(prims),
        "colliders": _arguments.names(colliders),
        "variants": _arguments.selections(variants),
        "meters_per_unit": meters_per_unit,
    }
