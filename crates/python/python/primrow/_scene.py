"""Scenes: opened from a file, or built from arrays."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arguments, _fields, _native
from ._arguments import PURPOSES, File, Names, Variants
from ._picture import Camera, Picture, unpacked
from ._warnings import SceneWarning, issue

if TYPE_CHECKING:
    from typing_extensions import Self


class VariantSet(NamedTuple):
    """One set of variants of the prim at `path`, and the choice that is in use, if any."""

    path: str
    name: str
    choices: list[str]
    selection: str | None


class Scene:
    """A scene that stays on the GPU, where each call uploads only what has changed.

    `primrow.open` gives that of a file, and `Scene()` an empty one to add prims to. The device is
    opened by the first call that needs it. Threads may share a scene, and their calls take turns.

    Args:
        up_axis: "Y" or "Z".
        meters_per_unit: The size of a unit, which matters to simulations.
        purposes: Those to draw, of "default", "render", "proxy" and "guide".
        refine: How often subdivision surfaces are subdivided.
        device: A Vulkan device's number, or a part of its name. By default, the fastest.
    """

    def __init__(
        self,
        *,
        up_axis: Literal["Y", "Z"] = "Y",
        meters_per_unit: float = 1.0,
        purposes: Names = PURPOSES,
        refine: int = 0,
        device: str | int | None = None,
    ) -> None:
        if up_axis not in ("Y", "Z"):
            raise ValueError('up_axis must be "Y" or "Z"')
        if not 1e-9 <= meters_per_unit <= 1e9:
            raise ValueError("meters_per_unit must be a number from 1e-9 to 1e9")
        self._start(_native.Scene(None, _arguments.residence(purposes, refine, False, device)))
        self.set("/", {"globals/upAxis": up_axis, "globals/metersPerUnit": meters_per_unit})

    def _start(self, native: _native.Scene) -> None:
        self._native = native
        self._issued: set[tuple[str, str]] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Frees the scene's memory and its device now, rather than when it is collected."""
        self._native.close()

    @property
    def time(self) -> float:
        """The time code that pictures and points are of. Set it to move in time."""
        return self._native.timeline()[0]

    @time.setter
    def time(self, time: float) -> None:
        self._native.set_time(time)

    @property
    def start(self) -> float:
        """The first time code."""
        return self._native.timeline()[1]

    @property
    def end(self) -> float:
        """The last time code."""
        return self._native.timeline()[2]

    @property
    def rate(self) -> float:
        """Time codes in a second."""
        return self._native.timeline()[3]

    def prims(self) -> dict[str, str]:
        """The type of each prim by its path, parents first.

        Those inside native instances are listed. Shaders and subsets are part of their parents.
        """
        return dict(self._native.prims())

    def variants(self) -> list[VariantSet]:
        """Every set of variants that can be switched."""
        return [VariantSet(*found) for found in self._native.variants()]

    def select_variant(self, path: str, name: str, choice: str) -> None:
        """Selects `choice` in the set `name` of a prim, whatever the files say."""
        self._native.select_variant(str(path), name, choice)

    def reload(self) -> bool:
        """Reads again the layers that changed on disk, and returns whether the scene did."""
        return self._native.reload()

    def warnings(self) -> list[SceneWarning]:
        """All that a picture at this time would leave out or get wrong."""
        return [SceneWarning(*found) for found in self._native.warnings()]

    def render(
        self,
        size: tuple[int, int] | None = None,
        *,
        camera: str | Camera | None = None,
        turntable: float | None = None,
        transparent: bool = False,
        linear: bool = False,
        samples: int = 4,
        blur_samples: int = 16,
        shadows: bool = True,
        all_strands: bool = False,
        default_lights: bool = False,
        exposure: float = 0.0,
        tone_map: Literal["none", "agx", "pbr-neutral"] = "none",
    ) -> Picture:
        """Draws the scene at its time, as `primrow render` does. Each new warning is issued once.

        Args:
            size: Width and height. By default the render settings', or else (1280, 720).
            camera: The path of a camera, or one of your own. By default the render settings', the
                scene's first, or else a view of everything.
            turntable: Degrees of an orbit round the scene.
            transparent: Leaves out the background.
            linear: Also returns linear light, exposed and not tone mapped.
            samples: Samples of meshes in each pixel, from 4 to 16.
            blur_samples: The frames that make a picture with depth of field or motion blur.
            shadows: Whether there are any.
            all_strands: Draws every strand, however small its groom is in the picture.
            default_lights: Uses lights that follow the camera, instead of the scene's.
            exposure: Stops to add to the camera's.
            tone_map: How bright light is fitted to the display.
        """
        own = camera if isinstance(camera, Camera) else None
        picture = self._native.render(
            {
                "size": size,
                "camera": None if own or camera is None else str(camera),
                "look_at": (tuple(own.eye), tuple(own.target), own.fov) if own else None,
                "turntable": turntable,
                "transparent": transparent,
                "linear": linear,
                "samples": samples,
                "blur_samples": blur_samples,
                "shadows": shadows,
                "all_strands": all_strands,
                "default_lights": default_lights,
                "exposure": exposure,
                "tone_map": tone_map,
            }
        )
        new = [found for found in picture["warnings"] if found not in self._issued]
        self._issued.update(new)
        issue(new)
        return unpacked(picture)

    def points(self, path: str) -> NDArray[np.float64]:
        """(n, 3): the points of a mesh, curves or points as they are drawn, in world space.

        They are deformed. Guides give the strands that are made from them, and the prototype of a
        point instancer gives the points of one instance after another.
        """
        return np.frombuffer(self._native.points(str(path)), np.float64).reshape(-1, 3)

    def add(self, path: str, kind: str, fields: Mapping[str, object] | None = None) -> None:
        """Adds a prim of any type, such as "Sphere" or "DistantLight", with fields as in `set`.

        Like the other `add` methods, it replaces a prim that is at `path`, but not its children.
        """
        given = [_fields.inferred(*field) for field in (fields or {}).items()]
        self._native.add(str(path), kind, given)

    def add_mesh(
        self,
        path: str,
        points: ArrayLike,
        faces: ArrayLike,
        counts: ArrayLike | None = None,
        *,
        color: ArrayLike | None = None,
        smooth: bool = True,
    ) -> None:
        """Adds a mesh.

        Args:
            points: (n, 3).
            faces: (faces, corners) indices of points, counter-clockwise from the front. With
                `counts`, the corners of all faces in one row.
            counts: The number of corners of each face.
            color: One linear colour, or one for each point, face or corner.
            smooth: Whether it is a Catmull-Clark surface, with smooth normals.
        """
        corners = _fields.numbers("faces", faces)
        if counts is None:
            if corners.ndim != 2:
                raise ValueError("faces must have the shape (faces, corners), or come with counts")
            counts = np.full(len(corners), corners.shape[1])
        fields = [
            _fields.points(points),
            _fields.ints("mesh/faceVertexIndices", corners),
            _fields.ints("mesh/faceVertexCounts", counts),
            ("mesh/subdivisionScheme", "token", "catmullClark" if smooth else "none"),
        ]
        sizes = {
            "vertex": np.shape(points)[0],
            "uniform": np.size(counts),
            "faceVarying": corners.size,
        }
        fields += _fields.fitted("displayColor", color, (3,), sizes)
        self._native.add(str(path), "Mesh", fields)

    def add_curves(
        self,
        path: str,
        points: ArrayLike,
        counts: ArrayLike | None = None,
        *,
        widths: ArrayLike,
        color: ArrayLike | None = None,
        basis: Literal["linear", "catmullRom", "bspline", "bezier"] = "linear",
        target: str | None = None,
    ) -> None:
        """Adds curves, which run from their first point to their last.

        Args:
            points: (curves, points, 3). With `counts`, (n, 3).
            counts: The number of points of each curve.
            widths: One diameter, or one for each point or curve.
            color: One linear colour, or one for each point or curve.
            basis: How the points are joined.
            target: A mesh that carries the curves as hair. They are given in its own space, bound
                to it as it is now, and follow its points and its transform from then on.
        """
        array = _fields.numbers("points", points)
        if counts is None:
            if array.ndim != 3:
                raise ValueError("points must have the shape (curves, n, 3), or come with counts")
            counts = np.full(len(array), array.shape[1])
            array = array.reshape(-1, array.shape[2])
        if basis not in ("linear", "catmullRom", "bspline", "bezier"):
            raise ValueError("basis must be linear, catmullRom, bspline or bezier")
        fields = [
            _fields.points(array),
            _fields.ints("basisCurves/curveVertexCounts", counts),
            ("basisCurves/type", "token", "linear" if basis == "linear" else "cubic"),
        ]
        if basis in ("catmullRom", "bspline"):
            fields += [
                ("basisCurves/basis", "token", basis),
                ("basisCurves/wrap", "token", "pinned"),
            ]
        sizes = {"vertex": len(array), "uniform": np.size(counts)}
        fields += _fields.fitted("widths", widths, (), sizes)
        fields += _fields.fitted("displayColor", color, (3,), sizes)
        if target is None:
            self._native.add(str(path), "BasisCurves", fields)
        else:
            issue(self._native.add_hair(str(path), str(target), fields))

    def add_points(
        self, path: str, points: ArrayLike, *, widths: ArrayLike, color: ArrayLike | None = None
    ) -> None:
        """Adds (n, 3) points, with one diameter and linear colour, or one for each."""
        fields = [_fields.points(points)]
        sizes = {"vertex": np.shape(points)[0]}
        fields += _fields.fitted("widths", widths, (), sizes)
        fields += _fields.fitted("displayColor", color, (3,), sizes)
        self._native.add(str(path), "Points", fields)

    def set(self, path: str, fields: Mapping[str, object]) -> None:
        """Sets fields of a prim, such as {"shape/radius": 2}. On a stage they override its files.

        A value's type chooses the field's. A tuple of two to four numbers is a vector, a list or a
        numpy array is an array, (4, 4) is a transform, and text that starts with / is a prim's
        path. A field that has another type than its schema says counts as absent.
        """
        self._native.set(str(path), [_fields.inferred(*field) for field in fields.items()])

    def set_points(self, path: str, points: ArrayLike) -> None:
        """Sets the (n, 3) points of a prim, in its own space and before its deformers."""
        self._native.set(str(path), [_fields.points(points)])

    def set_transform(self, path: str, matrix: ArrayLike) -> None:
        """Sets the (4, 4) transform from a prim to its parent. The translation is the last row."""
        if np.ndim(matrix) != 2:
            raise ValueError(f"a transform must have the shape (4, 4), not {np.shape(matrix)}")
        self._native.set(str(path), [_fields.matrices("xform", matrix)])

    def set_visible(self, path: str, visible: bool) -> None:
        """Shows or hides a prim and all beneath it."""
        self.set(path, {"visibility": bool(visible)})

    def set_primvar(
        self,
        path: str,
        name: str,
        values: ArrayLike,
        interpolation: Literal[
            "constant", "uniform", "varying", "vertex", "faceVarying"
        ] = "vertex",
    ) -> None:
        """Sets a primvar, such as "displayColor", to (n,) numbers or (n, 2 to 4) vectors."""
        fields = _fields.primvar(name, values, interpolation)
        # The indices of the values that it had would pick among the new ones.
        fields.append(_fields.ints(f"primvars/{name}/indices", []))
        self._native.set(str(path), fields)

    def remove(self, path: str) -> None:
        """Removes a prim and all beneath it."""
        self._native.remove(str(path))

    def rename(self, path: str, new_path: str) -> None:
        """Moves a prim and all beneath it."""
        self._native.rename(str(path), str(new_path))


def open(
    file: File,
    *,
    time: float | None = None,
    variants: Variants | None = None,
    mask: Names = (),
    purposes: Names = PURPOSES,
    refine: int = 0,
    allow_kernels: bool = False,
    device: str | int | None = None,
) -> Scene:
    """Opens a USD, Alembic, glTF, MaterialX, OBJ, .hair or .tfx file.

    Args:
        time: The time code to start at. By default, the scene's first.
        variants: Selections that win over the file's own, as {"/Prim": {"set": "choice"}}.
        mask: Opens only these prims, with those above and beneath them.
        purposes: Those to draw, of "default", "render", "proxy" and "guide".
        refine: How often subdivision surfaces are subdivided.
        allow_kernels: Runs the WGSL files that the scene names.
        device: A Vulkan device's number, or a part of its name. By default, the fastest.
    """
    opening = _arguments.opening(file, time, variants, mask)
    residence = _arguments.residence(purposes, refine, allow_kernels, device)
    scene = Scene.__new__(Scene)
    scene._start(_native.Scene(opening, residence))
    if time is not None:
        scene.time = time
    return scene
