"""Python's values and numpy's arrays as the fields of a prim."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Its locator, the name of its type, and its value.
Field: TypeAlias = tuple[str, str, object]

INTERPOLATIONS = ("constant", "uniform", "varying", "vertex", "faceVarying")


def numbers(name: str, values: ArrayLike) -> NDArray[Any]:
    array = np.asarray(values)
    if array.dtype.kind not in "iuf":
        raise TypeError(f"{name} must be numbers, not {array.dtype}")
    return array


def ints(locator: str, values: ArrayLike) -> Field:
    name = locator.rpartition("/")[2]
    array = numbers(name, values)
    if array.size and array.dtype.kind == "f":
        raise TypeError(f"{name} must be whole numbers, not {array.dtype}")
    packed = array.astype(np.int32, copy=False)
    if packed is not array and not np.array_equal(packed, array):
        raise ValueError(f"{name} must fit into 32 bits")
    return locator, "ints", packed.tobytes()


def floats(locator: str, values: ArrayLike) -> Field:
    """An array of numbers or of vectors."""
    array = numbers(locator, values).astype(np.float32, copy=False)
    if array.ndim == 1:
        return locator, "floats", array.tobytes()
    if array.ndim == 2 and 2 <= array.shape[1] <= 4:
        return locator, f"vec{array.shape[1]}s", array.tobytes()
    raise ValueError(f"{locator} must have the shape (n,) or (n, 2 to 4), not {array.shape}")


def points(values: ArrayLike) -> Field:
    array = numbers("points", values)
    if array.ndim != 2 or array.shape[1] != 3:
        raise ValueError(f"points must have the shape (n, 3), not {array.shape}")
    return floats("primvars/points/value", array)


def matrices(locator: str, values: ArrayLike) -> Field:
    array = numbers(locator, values).astype(np.float64, copy=False)
    if array.ndim not in (2, 3) or array.shape[-2:] != (4, 4):
        raise ValueError(f"a transform must have the shape (4, 4), not {array.shape}")
    if not np.allclose(array[..., :3, 3], 0):
        raise ValueError("a transform has its translation in the last row, as in USD: transpose it")
    if array.ndim == 2:
        return locator, "matrix", array.ravel().tolist()
    return locator, "matrices", array.tobytes()


def primvar(name: str, values: ArrayLike, interpolation: str) -> list[Field]:
    if interpolation not in INTERPOLATIONS:
        raise ValueError(f"interpolation must be one of {', '.join(INTERPOLATIONS)}")
    return [
        floats(f"primvars/{name}/value", values),
        (f"primvars/{name}/interpolation", "token", interpolation),
    ]


def fitted(
    name: str, values: ArrayLike | None, element: tuple[int, ...], sizes: Mapping[str, int]
) -> list[Field]:
    """A primvar of the first interpolation whose size it has. One element is constant."""
    if values is None:
        return []
    array = numbers(name, values)
    if array.shape == element:
        return primvar(name, array[np.newaxis], "constant")
    for interpolation, size in sizes.items():
        if array.shape == (size, *element):
            return primvar(name, array, interpolation)
    shapes = " or ".join(
        str(shape) for shape in [element, *((n, *element) for n in sizes.values())]
    )
    raise ValueError(f"{name} must have the shape {shapes}, not {array.shape}")


def inferred(locator: str, value: object) -> Field:
    """A field whose type follows from its value's, as `Scene.set` describes."""
    if isinstance(value, str):
        return (locator, "paths", [value]) if value.startswith("/") else (locator, "token", value)
    array = np.asarray(value)
    kind = array.dtype.kind
    if kind == "U" and array.ndim == 1:
        texts = array.tolist()
        return locator, "paths" if texts[0].startswith("/") else "tokens", texts
    if kind == "b":
        return (locator, "bools", array.tobytes()) if array.ndim else (locator, "bool", bool(array))
    numbers(locator, array)
    if array.ndim == 0:
        return locator, "float" if kind == "f" else "int", array.item()
    if isinstance(value, tuple) and array.shape in ((2,), (3,), (4,)):
        return locator, f"vec{len(array)}", array.tolist()
    if array.shape[-2:] == (4, 4):
        return matrices(locator, array)
    return ints(locator, array) if array.ndim == 1 and kind != "f" else floats(locator, array)
