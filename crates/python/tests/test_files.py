"""Scenes that are opened from files."""

import numpy as np
import pytest
from pxr import Usd, UsdGeom

import primrow


def test_the_interface(root):
    scene = primrow.open(root / "assets/tubes.usda")
    rest = scene.points("/World/QuadTube/Hair")
    scene.time = 12
    assert (scene.time, scene.start, scene.end, scene.rate) == (12, 0, 48, 24)
    color = scene.render(size=(64, 48), shadows=False).color
    assert (color.shape, color.dtype, color.flags.writeable) == ((48, 64, 4), np.uint8, True)
    assert color[..., :3].std() > 5
    points = scene.points("/World/QuadTube/Hair")
    assert points.shape == rest.shape and points.shape[1] == 3
    assert np.abs(points - rest).max() > 0.1


def test_a_picture_says_what_each_pixel_shows_and_follows_variants(scene):
    picture = scene.render((16, 8), transparent=True, linear=True, shadows=False)
    red, green, _, alpha = picture.color[2, 12]
    assert red > 2 * int(green) and alpha == 255 and picture.color[7, 0, 3] == 0
    assert picture.linear[2, 12, 0] == pytest.approx(((red / 255 + 0.055) / 1.055) ** 2.4, abs=0.02)
    assert picture.depth[2, 12] == pytest.approx(9, abs=0.05) and picture.depth[7, 0] == np.inf
    assert picture.paths[picture.ids[2, 12]] == "/Ball" and picture.ids[7, 0] == 0
    assert picture.mask("/Ball")[2, 12] and not picture.mask("/Bal").any()

    assert scene.variants() == [("/Ball", "size", ["large", "small"], "small")]
    scene.select_variant("/Ball", "size", "large")
    assert scene.render((16, 8), shadows=False).depth[2, 12] == pytest.approx(8, abs=0.05)
    behind = primrow.Camera(eye=(4.5, 1.5, -15), target=np.array([4.5, 1.5, 0]))
    picture = scene.render((3, 3), camera=behind, shadows=False)
    assert picture.depth[1, 1] == pytest.approx(3, abs=0.05)


def test_prims_need_no_device(shot):
    scene = primrow.open(shot, device="abacus", variants={"/Ball": {"size": "large"}})
    assert scene.prims() == {"/Scalp": "Mesh", "/Ball": "Sphere", "/Eye": "Camera"}
    assert scene.variants()[0].selection == "large"
    assert list(primrow.open(shot, mask="/Ball").prims()) == ["/Ball"]
    with pytest.raises(primrow.Error, match="abacus"):
        scene.render()


def test_prims_inside_instances_are_listed_as_pixar_lists_them(root):
    file = root / "tests/cases/nested_native_instances.usda"
    stage = Usd.Stage.Open(str(file))
    expected = [
        (str(it.GetPath()), it.GetTypeName())
        for it in stage.Traverse(Usd.TraverseInstanceProxies())
    ]
    scene = primrow.open(file)
    assert list(scene.prims().items()) == expected
    mesh = UsdGeom.Mesh.Get(stage, "/Two/B/M")
    world = mesh.ComputeLocalToWorldTransform(0)
    points = [world.Transform(point) for point in mesh.GetPointsAttr().Get()]
    np.testing.assert_allclose(scene.points(mesh.GetPath()), points, atol=1e-5)


def test_points_follow_time_overrides_and_reloads(scene, shot):
    scene.time = 3
    np.testing.assert_allclose(scene.points("/Scalp")[0], [-6, 1.5, -9])
    moved = np.eye(4)
    moved[3, 0] = 1e9
    scene.set_transform("/Scalp", moved)
    np.testing.assert_allclose(scene.points("/Scalp")[0], [1e9 - 6, 1.5, -9], rtol=0, atol=1e-3)

    shot.write_text(shot.read_text().replace("(-6, 3, -9)", "(-6, 13, -9)"))
    assert scene.reload() and scene.points("/Scalp")[0, 1] == 6.5


def test_warnings_are_listed_and_come_once_with_pictures(tmp_path):
    file = tmp_path / "SMOKE.USDA"
    file.write_text('#usda 1.0\ndef Volume "Smoke" {}')
    scene = primrow.open(file)
    expected = [("/Smoke", "Volume prims are not drawn")]
    assert [(it.path, it.message) for it in scene.warnings()] == expected
    with pytest.warns(primrow.SceneWarning, match="/Smoke: Volume") as issued:
        scene.render((2, 2))
    # Any warning outside that block is an error.
    scene.render((2, 2))
    assert [it.filename for it in issued] == [__file__]
    assert str(primrow.SceneWarning("/A", "\x1b[2J\n")) == r"/A: \x1b[2J\n"


def test_a_bad_file_raises_its_cause(tmp_path):
    for name in ["none.usda", "none.obj"]:
        with pytest.raises(FileNotFoundError, match=name):
            primrow.open(tmp_path / name)
    (tmp_path / "bad.usda").write_text("#usda 1.0\ndef {")
    with pytest.raises(primrow.Error, match="bad.usda:2"):
        primrow.open(tmp_path / "bad.usda")


def test_a_bad_argument_is_named_and_leaves_the_scene_usable(scene, shot):
    for words, call in [
        ("size", lambda: scene.render((0, 8))),
        ("size", lambda: scene.render((8, 10**6))),
        ("choose from /Eye", lambda: scene.render(camera="/Ball")),
        ("differ", lambda: scene.render(camera=primrow.Camera((0, 0, 0)))),
        ("tone_map", lambda: scene.render(tone_map="warm")),
        ("finite", lambda: setattr(scene, "time", np.nan)),
        ("start it with a /", lambda: scene.points("Scalp")),
        ("/Eye is not drawn", lambda: scene.points("/Eye")),
        ("large", lambda: scene.select_variant("/Ball", "size", "huge")),
        ("can't be added", lambda: scene.remove("/Ball")),
        ("proxy", lambda: primrow.open(shot, purposes="fancy")),
        ("refine", lambda: primrow.open(shot, refine=-1)),
    ]:
        with pytest.raises(ValueError, match=words):
            call()
    assert len(scene.points("/Scalp")) == 3
    scene.close()
    with pytest.raises(ValueError, match="closed"):
        scene.prims()
