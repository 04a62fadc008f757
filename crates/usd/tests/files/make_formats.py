#!/usr/bin/env python3
"""Writes the Alembic and glTF files in `formats/`, which the tests read and the fuzzer starts from."""

import base64
import json
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent / "formats"
TRIANGLE = [0, 0, 0, 1, 0, 0, 0, 1, 0]

# The link to an Alembic object or property, and its header.
Child = tuple[int, bytes]


def pack(code: str, numbers: Sequence[float]) -> bytes:
    return struct.pack(f"<{len(numbers)}{code}", *numbers)


def alembic() -> None:
    out = bytearray(b"Ogawa\xff\x00\x01" + bytes(8))

    def write(count: int, content: bytes) -> int:
        position = len(out)
        out.extend(pack("Q", [count]) + content)
        return position

    def data(content: bytes) -> int:
        return write(len(content), content) | 1 << 63

    def group(links: Sequence[int]) -> int:
        return write(len(links), pack("Q", links))

    def text(value: str) -> bytes:
        return pack("I", [len(value)]) + value.encode()

    # A property is its group and its header. All numbers of a header take four bytes here.
    def compound(name: str, children: Sequence[Child], tags: str = "") -> Child:
        link = group([link for link, _ in children] + [data(b"".join(h for _, h in children))])
        return link, pack("I", [0xFF << 20 | 8]) + text(name) + text(tags)

    def samples(
        name: str,
        code: str,
        extent: int,
        stored: Sequence[Any],
        tags: str = "",
        sampling: int = 0,
        scalar: bool = False,
        held: int = 0,
    ) -> Child:
        """The first of `stored` is repeated `held` times."""
        links = []
        for sample in stored:
            content = sample.encode() + b"\0" if code == "s" else pack(code, sample)
            links += [data(bytes(16) + content)] + ([] if scalar else [1 << 63])
        info = (1 if scalar else 2) | 8 | "?BbHhIiQqefds".index(code) << 4 | 0x300
        count = len(stored) + held
        changed = [held + 1, count - 1] if len(stored) > 1 else [0, 0]
        header = pack("I", [info | extent << 12 | 0xFF << 20, count, *changed, sampling])
        return group(links), header + text(name) + text(tags)

    def thing(
        name: str, kind: str, properties: Sequence[Child], children: Sequence[Child] = ()
    ) -> Child:
        headers = b"".join(header for _, header in children) + bytes(32)
        links = [compound("", properties)[0]] + [link for link, _ in children] + [data(headers)]
        return group(links), text(name) + b"\xff" + text(kind and f"schema=AbcGeom_{kind}_v1")

    def transform(
        name: str,
        ops: Sequence[int],
        values: Sequence[Sequence[float]],
        children: Sequence[Child],
        more: Sequence[Child] = (),
    ) -> Child:
        parts = [
            samples(".ops", "B", len(ops), [ops], scalar=True),
            samples(".vals", "d", len(values[0]), values, sampling=1, scalar=True),
        ]
        return thing(name, "Xform", [compound(".xform", parts), *more], children)

    def faces(points: Child) -> list[Child]:
        return [
            points,
            samples(".faceCounts", "i", 1, [[3]]),
            samples(".faceIndices", "i", 1, [[0, 1, 2]]),
        ]

    def rising(sampling: int, held: int = 0) -> Child:
        stored = [[0, 0, 0, 1, 0, 0, 0, height, 0] for height in (1, 2, 3, 4)]
        return samples("P", "f", 3, stored, sampling=sampling, held=held)

    uvs = [samples(".vals", "f", 2, [[0, 0, 1, 1]]), samples(".indices", "I", 1, [[0, 1, 1]])]
    face_set = thing("red", "FaceSet", [compound(".faceset", [samples(".faces", "i", 1, [[0]])])])
    mesh = [*faces(rising(1, held=2)), compound("uv", uvs, "geoScope=fvr")]
    surface = [
        *faces(rising(2)),
        samples(".scheme", "s", 1, ["loop"], scalar=True),
        samples(".cornerIndices", "i", 1, [[2]]),
        samples(".cornerSharpnesses", "f", 1, [[5]]),
    ]
    groom = [
        samples("groom_root_uv", "f", 2, [[0.25, 0.5]], "geoScope=uni"),
        samples("groom_guide", "h", 1, [[1]], "geoScope=con"),
    ]
    curves = [
        samples("P", "f", 3, [TRIANGLE]),
        samples("nVertices", "i", 1, [[3]], held=5),
        samples("curveBasisAndType", "B", 4, [[0, 0, 2, 1]], scalar=True),
        samples("width", "f", 1, [[3, 2, 1]]),
        compound(".arbGeomParams", groom),
    ]
    core = [35, 3.6, 0, 2.4, 0, 1, 0, 0, 0, 0, 5.6, 5, 0, 0, 0.5, 100]
    blinks = samples("visible", "b", 1, [[-1], [0]], sampling=1, scalar=True)
    body = [
        thing("skin:1", "PolyMesh", [compound(".geom", mesh)], [face_set]),
        thing("cage", "SubD", [compound(".geom", surface)]),
        thing("hair", "Curve", [compound(".geom", curves)]),
        thing("dust", "Points", [compound(".geom", [rising(3)]), blinks]),
    ]
    others = [
        thing("again", "", [samples(".instanceSource", "s", 1, ["/body/skin:1"], scalar=True)]),
        thing(
            "lens", "Camera", [compound(".geom", [samples(".core", "d", 16, [core], scalar=True)])]
        ),
        thing("sheet", "NuPatch", []),
    ]
    top = thing(
        "",
        "",
        [],
        [
            transform("body", [0x10, 0x60], [[1, 0, 0, 0], [3, 0, 0, 180]], body),
            transform("set", [0x00], [[2, 2, 2]], others),
        ],
    )[0]

    # The identity, then uniform, cyclic and acyclic.
    samplings: list[tuple[float, list[float]]] = [
        (1, [0]),
        (0.1, [0.1]),
        (1, [0.1, 0.2]),
        (5.6e306, [0.1, 0.3, 0.4, 2]),
    ]
    times = b"".join(struct.pack("<IdI", 0, p, len(t)) + pack("d", t) for p, t in samplings)
    parts = [
        data(bytes(4)),
        data(bytes(4)),
        top,
        data(b"FramesPerTimeUnit=10"),
        data(times),
        data(b""),
    ]
    out[8:16] = pack("Q", [group(parts)])
    (FOLDER / "shapes.abc").write_bytes(out)


def gltf() -> None:
    buffer = bytearray()
    views = []
    accessors = []

    def view(content: bytes) -> int:
        views.append({"buffer": 0, "byteOffset": len(buffer), "byteLength": len(content)})
        buffer.extend(content + bytes(-len(content) % 4))
        return len(views) - 1

    def accessor(kind: str, code: str, numbers: Sequence[float], **more: Any) -> int:
        width = {"SCALAR": 1, "MAT4": 16}.get(kind) or int(kind[3])
        component = {"B": 5121, "f": 5126}[code]
        accessors.append(
            {
                "bufferView": view(pack(code, numbers)),
                "type": kind,
                "componentType": component,
                "count": len(numbers) // width,
                **more,
            }
        )
        return len(accessors) - 1

    def animation(
        name: str, node: int, path: str, interpolation: str, output: int
    ) -> dict[str, Any]:
        return {
            "name": name,
            "channels": [{"sampler": 0, "target": {"node": node, "path": path}}],
            "samplers": [{"input": times, "output": output, "interpolation": interpolation}],
        }

    times = accessor("SCALAR", "f", [0, 1])
    sparse = {
        "count": 1,
        "indices": {"bufferView": view(b"\2"), "componentType": 5121},
        "values": {"bufferView": view(pack("f", [0, 0, 2]))},
    }
    attributes = {
        "POSITION": accessor("VEC3", "f", TRIANGLE),
        "TEXCOORD_0": accessor("VEC2", "B", [0, 0, 255, 0, 0, 255], normalized=True),
        "JOINTS_0": accessor("VEC4", "B", [0] * 12),
        "WEIGHTS_0": accessor("VEC4", "f", [1, 0, 0, 0] * 3),
    }
    target = {"POSITION": accessor("VEC3", "f", [0] * 9, sparse=sparse)}
    inverse = accessor("MAT4", "f", [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, -1, 0, 1])
    moves = accessor("VEC3", "f", [0, 0, 0, 4, 0, 0])
    curve = accessor("VEC3", "f", [0] * 6 + [8, 0, 0] + [0] * 9)
    texture = {
        "index": 0,
        "extensions": {"KHR_texture_transform": {"scale": [2, 3], "offset": [0.5, 0.25]}},
    }
    root: dict[str, Any] = {
        "asset": {"version": "2.0"},
        "extensionsUsed": ["KHR_lights_punctual", "KHR_texture_transform"],
        "extensions": {
            "KHR_lights_punctual": {"lights": [{"type": "directional", "intensity": 3}]}
        },
        "scenes": [{"nodes": [0, 2, 3]}],
        "nodes": [
            {"name": "hips", "children": [1]},
            {"name": "neck", "translation": [0, 1, 0]},
            {"name": "body", "mesh": 0, "skin": 0, "translation": [9, 9, 9]},
            {"name": "eye", "camera": 0, "extensions": {"KHR_lights_punctual": {"light": 0}}},
        ],
        "meshes": [
            {"primitives": [{"attributes": attributes, "targets": [target], "material": 0}]}
        ],
        "skins": [{"joints": [1], "inverseBindMatrices": inverse}],
        "cameras": [{"type": "perspective", "perspective": {"yfov": 1.5707963, "znear": 0.5}}],
        "materials": [
            {
                "name": "skin",
                "pbrMetallicRoughness": {"baseColorTexture": texture, "roughnessFactor": 0.25},
            }
        ],
        "textures": [{"source": 0}],
        "images": [{"bufferView": view(b"pixels"), "mimeType": "image/png"}],
        "animations": [
            animation("walk", 0, "translation", "LINEAR", moves),
            animation("jump", 0, "translation", "STEP", moves),
            animation("sway", 0, "translation", "CUBICSPLINE", curve),
            animation("smile", 2, "weights", "LINEAR", times),
        ],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"byteLength": len(buffer)}],
    }
    text = json.dumps(root, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    chunks = pack("I", [len(text)]) + b"JSON" + text + pack("I", [len(buffer)]) + b"BIN\0" + buffer
    (FOLDER / "rig.glb").write_bytes(b"glTF" + pack("I", [2, 12 + len(chunks)]) + chunks)
    root["buffers"][0]["uri"] = (
        "data:application/octet-stream;base64," + base64.b64encode(buffer).decode()
    )
    (FOLDER / "rig.gltf").write_text(json.dumps(root) + "\n")


alembic()
gltf()
