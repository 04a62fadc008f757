"""The part that is written in Rust. Use the package, which wraps it."""

from collections.abc import Sequence
from typing import TypeAlias, TypedDict, final, type_check_only

from typing_extensions import Self

__all__ = ["VERSION", "Error", "Scene", "bake", "bind", "grow", "wait_for_devices"]

_Field: TypeAlias = tuple[str, str, object]
_Variant: TypeAlias = tuple[str, str, str]
_Warnings: TypeAlias = list[tuple[str, str]]

VERSION: str

class Error(RuntimeError):
    """A file's content can't be used, or the device failed."""

@type_check_only
class Opening(TypedDict):
    file: str
    time: float | None
    variants: list[_Variant]
    mask: list[str]

@type_check_only
class Residence(TypedDict):
    purposes: list[str]
    refine: int
    allow_kernels: bool
    device: str | None

@type_check_only
class Request(TypedDict):
    size: Sequence[int] | None
    camera: str | None
    look_at: tuple[Sequence[float], Sequence[float], float] | None
    turntable: float | None
    transparent: bool
    linear: bool
    samples: int
    blur_samples: int
    shadows: bool
    all_strands: bool
    default_lights: bool
    exposure: float
    tone_map: str

@type_check_only
class Picture(TypedDict):
    size: list[int]
    color: bytearray
    linear: bytearray | None
    depth: bytearray
    ids: bytearray
    paths: dict[int, str]
    warnings: _Warnings

@type_check_only
class Meshes(TypedDict):
    file: str
    prims: list[str]
    colliders: list[str]
    variants: list[_Variant]
    meters_per_unit: float | None

@type_check_only
class Bind(TypedDict):
    groom: str
    curves: list[str]
    scale: float
    rotate_x: float
    time: float | None
    color: Sequence[float] | None
    width: float | None
    replace: bool
    simulate: bool

@type_check_only
class Grow(TypedDict):
    strands: int
    seed: int
    density_primvar: str | None
    density_image: str | None
    length: float | None
    width: float | None
    points: int
    droop: float
    frizz: float
    clump: float
    color: Sequence[float] | None
    simulate: bool

@final
class Scene:
    def __new__(cls, opening: Opening | None, residence: Residence) -> Self: ...
    def close(self) -> None: ...
    def timeline(self) -> tuple[float, float, float, float]: ...
    def set_time(self, time: float) -> None: ...
    def prims(self) -> list[tuple[str, str]]: ...
    def variants(self) -> list[tuple[str, str, list[str], str | None]]: ...
    def select_variant(self, path: str, name: str, choice: str) -> None: ...
    def reload(self) -> bool: ...
    def warnings(self) -> _Warnings: ...
    def render(self, request: Request) -> Picture: ...
    def points(self, path: str) -> bytearray: ...
    def add(self, path: str, kind: str, fields: list[_Field]) -> None: ...
    def add_hair(self, path: str, target: str, fields: list[_Field]) -> _Warnings: ...
    def set(self, path: str, fields: list[_Field]) -> None: ...
    def remove(self, path: str) -> None: ...
    def rename(self, path: str, new_path: str) -> None: ...

def bind(
    output: str, meshes: Meshes, settings: Bind
) -> tuple[list[tuple[str, dict[str, int], str, list[int], float, float]], _Warnings]: ...
def grow(
    output: str, meshes: Meshes, settings: Grow
) -> tuple[list[tuple[str, str, int]], _Warnings]: ...
def bake(
    output: str, opening: Opening, residence: Residence, frames: Sequence[float] | None
) -> tuple[tuple[int, list[float]], _Warnings]: ...
def wait_for_devices() -> None: ...
