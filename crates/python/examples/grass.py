"""Builds a lawn from arrays, raises a hill in it, and draws the grass that follows the ground.

python grass.py [BLADES [WIDTH]] writes grass.ppm.
"""

import sys
from pathlib import Path

import numpy as np

import primrow

blades = int(sys.argv[1]) if len(sys.argv) > 1 else 20_000
width = int(sys.argv[2]) if len(sys.argv) > 2 else 640
height = width * 9 // 16

# The ground is a grid of quads, two metres wide.
SIDE = 33
x, z = np.meshgrid(np.linspace(-1, 1, SIDE), np.linspace(-1, 1, SIDE))
ground = np.stack([x, np.zeros_like(x), z], axis=-1).reshape(-1, 3)
corners = np.arange(SIDE * SIDE).reshape(SIDE, SIDE)[:-1, :-1].reshape(-1, 1)
quads = corners + np.array([0, SIDE, SIDE + 1, 1])

# Each blade has four points, and leans its own way.
random = np.random.default_rng(1)
roots = random.uniform(-1, 1, (blades, 1, 3)) * [1, 0, 1]
lean = random.normal(0, 0.03, (blades, 1, 3))
along = np.linspace(0, 1, 4).reshape(1, 4, 1)
grass = roots + along * [0, 0.12, 0] + along**2 * lean

scene = primrow.Scene()
scene.add_mesh("/Ground", ground, quads, color=(0.1, 0.06, 0.03))
scene.add_curves(
    "/Grass",
    grass,
    basis="catmullRom",
    widths=np.tile([0.006, 0.005, 0.003, 0.001], blades),
    color=random.uniform([0.1, 0.3, 0.02], [0.3, 0.5, 0.08], (blades, 3)),
    target="/Ground",
)

# Only the ground's points are uploaded again. The grass follows on the GPU.
ground[:, 1] = 0.5 * np.exp(-5 * (ground**2).sum(axis=1))
scene.set_points("/Ground", ground)
tips = scene.points("/Grass").reshape(blades, 4, 3)[:, -1]
print(f"the tips have moved by up to {np.linalg.norm(tips - grass[:, -1], axis=1).max():.2f} m")

picture = scene.render((width, height), camera=primrow.Camera(eye=(1.5, 1.8, 3.4)))
print(f"grass fills {picture.mask('/Grass').mean():.0%} of grass.ppm")
header = f"P6 {width} {height} 255\n".encode()
Path("grass.ppm").write_bytes(header + picture.color[..., :3].tobytes())
