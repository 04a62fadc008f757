"""Binding, growing and baking, in one process with Pixar's USD."""

import numpy as np
import pytest
from pxr import Sdf, Usd, UsdGeom

import primrow


def test_pixar_reads_the_baked_points_of_grown_fur(shot, tmp_path):
    fur = tmp_path / "FUR.USDC"
    baked = tmp_path / "baked.usda"
    (grown,) = primrow.grow(shot, fur, strands=20, points=3, meshes=Sdf.Path("/Scalp"))
    assert (grown.target, grown.strands) == ("/Scalp", 20)
    assert primrow.bake(fur, baked, frames=(0, 6, 3)) == (1, [0, 3, 6])

    stage = Usd.Stage.Open(str(baked))
    curves = UsdGeom.BasisCurves.Get(stage, grown.path)
    points = primrow.open(fur, time=6).points(curves.GetPath())
    assert points.shape == (60, 3)
    np.testing.assert_allclose(points[::3, 1], 3, atol=1e-5)
    np.testing.assert_allclose(curves.GetPointsAttr().Get(6), points, atol=1e-5)


def test_a_groom_from_pixar_is_bound_and_its_warnings_name_arguments(shot, tmp_path):
    stage = Usd.Stage.Open(str(shot))
    curves = UsdGeom.BasisCurves.Define(stage, "/Hair")
    curves.CreateTypeAttr("linear")
    curves.CreateCurveVertexCountsAttr([2])
    curves.CreatePointsAttr([(-5.8, 0, -8.8), (-5.8, 1, -8.8)])
    stage.Save()
    stage.Export(str(tmp_path / "groom.usdc"))

    with pytest.warns(primrow.SceneWarning, match="bind again with `replace`"):
        (bound,) = primrow.bind(tmp_path / "groom.usdc", shot, tmp_path / "bound.usda")
    assert (bound.targets, bound.method, bound.failed) == ({"/Scalp": 1}, "nearest point", [])
    points = primrow.open(tmp_path / "bound.usda", time=6).points(bound.path)
    np.testing.assert_allclose(points, [(-5.8, 3, -8.8), (-5.8, 4, -8.8)], atol=1e-5)


def test_refusals_name_arguments_and_write_nothing(shot, tmp_path):
    out = tmp_path / "out.usda"
    odd = tmp_path / "a\\b.usda"
    odd.write_text(shot.read_text())
    for words, call in [
        ("is an input", lambda: primrow.grow(shot, shot, strands=1)),
        ("strands must be", lambda: primrow.grow(shot, out, strands=-1)),
        ("fewer `strands`", lambda: primrow.grow(shot, out, strands=10**12)),
        ("`colliders`", lambda: primrow.grow(shot, out, strands=1, colliders="/Eye")),
        ("`density`", lambda: primrow.grow(shot, out, strands=1, density="beard")),
        (".usda or .usdc", lambda: primrow.bake(shot, tmp_path / "out.png")),
        ("leads away", lambda: primrow.bake(shot, out, frames=(5, 1))),
        ("can't name", lambda: primrow.bake(odd, out)),
    ]:
        with pytest.raises(ValueError, match=words) as refusal:
            call()
        assert " --" not in str(refusal.value)
    with pytest.raises(FileNotFoundError, match="beard.png"):
        primrow.grow(shot, out, strands=1, density=tmp_path / "beard.png")
    assert sorted(tmp_path.iterdir()) == [odd, shot]
