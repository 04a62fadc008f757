"""Scenes that are built from arrays."""

import numpy as np
import pytest

import primrow

SQUARE = np.array([[0, 0, 0], [0, 0, 1], [1, 0, 1], [1, 0, 0]])


def translation(x, y, z):
    matrix = np.eye(4)
    matrix[3, :3] = x, y, z
    return matrix


def test_hair_follows_the_points_of_its_mesh():
    scene = primrow.Scene()
    scene.add_mesh("/Hero/Scalp", SQUARE, [[0, 1, 2, 3]])
    strands = np.array([[[0.5, 0, 0.5], [0.5, 1, 0.5]], [[0.2, 0, 0.7], [0.2, 2, 0.7]]])
    scene.add_curves("/Hero/Hair", strands, widths=0.01, target="/Hero/Scalp")
    rest = strands.reshape(-1, 3)
    np.testing.assert_allclose(scene.points("/Hero/Hair"), rest, atol=1e-5)

    quarter_turn = np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 1]])
    scene.set_points("/Hero/Scalp", SQUARE @ quarter_turn)
    scene.set_transform("/Hero/Scalp", translation(5, 0, 0))
    np.testing.assert_allclose(
        scene.points("/Hero/Hair"), rest @ quarter_turn + [5, 0, 0], atol=1e-5
    )
    assert scene.warnings() == []


def test_edits_show_in_pictures():
    scene = primrow.Scene()
    above = primrow.Camera((0.5, 5, 0.501), (0.5, 0, 0.5), fov=5)

    def middle():
        picture = scene.render((3, 3), camera=above, shadows=False)
        return picture.paths.get(picture.ids[1, 1]), picture.color[1, 1, :3].argmax()

    # Neither array is contiguous.
    scene.add_mesh(
        "/Floor", np.asfortranarray(SQUARE), np.arange(3, -1, -1)[::-1], [4], color=(1, 0, 0)
    )
    assert middle() == ("/Floor", 0)
    scene.set_primvar("/Floor", "displayColor", [[0, 1, 0]] * 4)
    scene.rename("/Floor", "/Lawn")
    assert middle() == ("/Lawn", 1)
    scene.add_points("/Drop", [[0.5, 1, 0.5]], widths=0.5, color=(0, 0, 1))
    assert middle() == ("/Drop", 2)
    scene.set_visible("/Drop", False)
    scene.remove("/Lawn")
    assert middle()[0] is None and scene.prims() == {"/Drop": "Points"}


def test_any_prim_is_built_from_fields():
    scene = primrow.Scene()
    scene.time = 5
    transforms = np.array([translation(0, 0, 0), translation(10, 0, 0)])
    instances = {
        "instancer/prototypes": ["/Row/Box"],
        "instancer/protoIndices": [0, 0],
        "instancer/transforms": transforms,
    }
    scene.add("/Row", "PointInstancer", instances)
    scene.add("/Row/Box", "Cube", {"shape/size": 4})
    points = scene.points("/Row/Box")
    assert (points.min(0).tolist(), points.max(0).tolist()) == ([-2, -2, -2], [12, 2, 2])
    assert scene.time == 5


def test_bad_arrays_are_refused():
    scene = primrow.Scene()
    quad = [[0, 1, 2, 3]]
    for kind, words, call in [
        (ValueError, r"\(n, 3\)", lambda: scene.add_mesh("/A", SQUARE.T, quad)),
        (TypeError, "whole", lambda: scene.add_mesh("/A", SQUARE, [[0.5, 1, 2]])),
        (ValueError, "32 bits", lambda: scene.add_mesh("/A", SQUARE, [[0, 1, 2**32]])),
        (TypeError, "numbers", lambda: scene.add_mesh("/A", None, quad)),
        (ValueError, "displayColor", lambda: scene.add_mesh("/A", SQUARE, quad, color=[1, 0])),
        (ValueError, "/B", lambda: scene.add_curves("/A", [SQUARE], widths=1, target="/B")),
        (ValueError, "transpose", lambda: scene.set_transform("/", translation(1, 0, 0).T)),
        (ValueError, "no prim at /A", lambda: scene.set_points("/A", SQUARE)),
        (ValueError, "no prim at /A", lambda: scene.remove("/A")),
        (ValueError, "not a field", lambda: scene.set("/", {"": 1})),
    ]:
        with pytest.raises(kind, match=words):
            call()
    assert scene.prims() == {}

    scene.add_mesh("/A", SQUARE, [[0, 1, 9]])
    (warning,) = scene.warnings()
    with pytest.raises(ValueError) as refusal:
        scene.points("/A")
    assert warning.message in str(refusal.value)
