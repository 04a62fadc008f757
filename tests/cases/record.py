#!/usr/bin/env python3
"""Ask Pixar's USD (`pip install usd-core`) what each case shows, and write `expected.txt`.

It also has USD write the binary layers and the package in `binary/`. Hair is left to its own
tests, since USD doesn't deform it.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from pxr import Gf, Sdf, Usd, UsdGeom, UsdShade, UsdSkel, UsdUtils

HERE = Path(__file__).parent
SHARES = (0, 0.15, 0.4, 0.45, 0.625, 0.8, 1)


def points_and_space(prim: Usd.Prim, world: Gf.Matrix4d, time: float) -> tuple[list, Gf.Matrix4d]:
    points = UsdGeom.PointBased(prim).GetPointsAttr().Get(time)
    if not (root := UsdSkel.Root.Find(prim)):
        return points, world
    cache, binding = UsdSkel.Cache(), UsdSkel.BindingAPI(prim)
    cache.Populate(root, Usd.PrimDefaultPredicate)
    skin, pose = cache.GetSkinningQuery(prim), cache.GetSkelQuery(binding.GetInheritedSkeleton())
    if skin.HasBlendShapes():
        shapes = UsdSkel.BlendShapeQuery(binding)
        weights = shapes.ComputeSubShapeWeights(pose.GetAnimQuery().ComputeBlendShapeWeights(time))
        offsets = shapes.ComputeBlendShapePointIndices(), shapes.ComputeSubShapePointOffsets()
        shapes.ComputeDeformedPoints(*weights, *offsets, points)
    skin.ComputeSkinnedPoints(pose.ComputeSkinningTransforms(time), points, time)
    return points, pose.GetSkeleton().ComputeLocalToWorldTransform(time)


def draws(prim: Usd.Prim, world: Gf.Matrix4d, time: float) -> Iterator[tuple[Usd.Prim, list]]:
    """Yields each drawn copy of each gprim, with its points in the world."""
    imageable = UsdGeom.Imageable(prim)
    if imageable and imageable.ComputeVisibility(time) == "invisible":
        return
    if xformable := UsdGeom.Xformable(prim):
        outer = Gf.Matrix4d(1) if xformable.GetResetXformStack() else world
        world = xformable.GetLocalTransformation(time) * outer

    if instancer := UsdGeom.PointInstancer(prim):
        targets = instancer.GetPrototypesRel().GetTargets()
        kinds = instancer.GetProtoIndicesAttr().Get(time)
        places = instancer.ComputeInstanceTransformsAtTime(
            time, time, instancer.ExcludeProtoXform, instancer.IgnoreMask
        )
        mask = instancer.ComputeMaskAtTime(time)
        for index, place in enumerate(places):
            if not mask or mask[index]:
                prototype = prim.GetStage().GetPrimAtPath(targets[kinds[index]])
                yield from draws(prototype, place * world, time)
        return
    if UsdGeom.PointBased(prim) and imageable.ComputePurpose() in ("default", "render"):
        points, space = points_and_space(prim, world, time)
        if points:
            yield prim, [space.Transform(Gf.Vec3d(point)) for point in points]
    for child in prim.GetFilteredChildren(Usd.TraverseInstanceProxies()):
        yield from draws(child, world, time)


def lines(file: Path) -> Iterator[str]:
    stage = Usd.Stage.Open(str(file))
    start, end = stage.GetStartTimeCode(), stage.GetEndTimeCode()
    for time in sorted({start + share * (end - start) for share in SHARES}):
        yield f"{file.name} {time:g}"
        copies = defaultdict(list)
        for prim, points in draws(stage.GetPseudoRoot(), Gf.Matrix4d(1), time):
            copies[prim].append(points)
        for prim, clouds in copies.items():
            material, _ = UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial("preview")
            look = material.GetPrim().GetName() if material else "-"
            # Points weigh by their place in the array, so that their order counts too.
            weighted = [(n + 1, p) for cloud in clouds for n, p in enumerate(cloud)]
            mean = sum((n * p for n, p in weighted), Gf.Vec3d()) / sum(n for n, _ in weighted)
            centre = " ".join(f"{x:.4f}" for x in mean)
            yield f"  {prim.GetPath()} {len(clouds)} {look} {centre}"


def write_binaries() -> None:
    (HERE / "binary").mkdir(exist_ok=True)
    names = ["bindings", "gprims", "instancers", "odd_arcs", "skinning", "splines", "transform_ops"]
    for name in names:
        layer = Sdf.Layer.FindOrOpen(str(HERE / f"{name}.usda"))
        layer.Export(str(copy := HERE / "binary" / f"{name}.usdc"))
        binary = Sdf.Layer.FindOrOpen(str(copy))
        UsdUtils.ModifyAssetPaths(binary, lambda path: path and f"../{path}")
        for place, offset in enumerate(layer.subLayerOffsets):
            binary.subLayerOffsets[place] = offset
        binary.Export(str(copy))
    Sdf.Layer.FindOrOpen(str(HERE / "parts/unread.usda")).Export(str(HERE / "parts/unread.usdc"))
    with Sdf.ZipFileWriter.CreateNew(str(HERE / "binary/composition.usdz")) as package:
        for entry in ("composition.usda", "parts/shapes.usda", "parts/slow.usda"):
            package.AddFile(str(HERE / entry), entry)


def write_cache() -> None:
    """A hundred points whose x is the time."""
    stage = Usd.Stage.CreateInMemory()
    cloud = UsdGeom.Points.Define(stage, "/Cache")
    cloud.CreateWidthsAttr([1 + n / 7 for n in range(100)])
    for frame in range(10):
        cloud.CreatePointsAttr().Set([(frame, n, 0) for n in range(100)], frame)
    stage.GetRootLayer().Export(str(HERE / "parts/cache.usdc"))


if __name__ == "__main__":
    cases = sorted(file for file in HERE.glob("*.usda") if not file.name.startswith("hair_"))
    text = "".join(f"{line}\n" for file in cases for line in lines(file))
    (HERE / "expected.txt").write_text(text, encoding="utf-8")
    write_binaries()
    write_cache()
