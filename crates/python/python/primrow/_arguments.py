"""The arguments that several calls share, in the forms that the native module takes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from . import _native

File: TypeAlias = str | os.PathLike[str]
Names: TypeAlias = str | Iterable[str]
Variants: TypeAlias = Mapping[str, Mapping[str, str]]

PURPOSES = ("default", "render")


def names(given: Names) -> list[str]:
    """One name or several. Any object counts as its text, so that `Sdf.Path`s do."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        return [str(given)]
    return [str(name) for name in given]


def selections(variants: Variants | None) -> list[tuple[str, str, str]]:
    found = []
    for prim, chosen in (variants or {}).items():
        if not isinstance(chosen, Mapping):
            raise TypeError('write variants as {"/Prim": {"set": "choice"}}')
        found += [(str(prim), name, choice) for name, choice in chosen.items()]
    return found


def opening(
    file: File, time: float | None, variants: Variants | None, mask: Names
) -> _native.Opening:
    return {
        "file": os.fspath(file),
        "time": time,
        "variants": selections(variants),
        "mask": names(mask),
    }


def residence(
    purposes: Names, refine: int, allow_kernels: bool, device: str | int | None
) -> _native.Residence:
    return {
        "purposes": names(purposes),
        "refine": refine,
        "allow_kernels": allow_kernels,
        "device": None if device is None else str(device),
    }
