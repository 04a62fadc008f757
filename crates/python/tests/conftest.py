import subprocess
import sys
from pathlib import Path

import pytest

import primrow

ROOT = Path(__file__).parents[3]

# A triangle that rises by 3, a ball with two sizes, and a camera whose pixels are a unit wide.
SHOT = """#usda 1.0
(
    startTimeCode = 0
    endTimeCode = 6
    metersPerUnit = 1
)
def Mesh "Scalp" {
    int[] faceVertexCounts = [3]
    int[] faceVertexIndices = [0, 1, 2]
    point3f[] points.timeSamples = {
        0: [(-6, 0, -9), (-6, 0, -8), (-5, 0, -9)],
        6: [(-6, 3, -9), (-6, 3, -8), (-5, 3, -9)],
    }
}
def Sphere "Ball" (variants = {string size = "small"}; variantSets = "size") {
    color3f[] primvars:displayColor = [(1, 0, 0)]
    double3 xformOp:translate = (4.5, 1.5, -10)
    uniform token[] xformOpOrder = ["xformOp:translate"]
    variantSet "size" = {
        "small" {
            double radius = 1
        }
        "large" {
            double radius = 2
        }
    }
}
def Camera "Eye" {
    token projection = "orthographic"
    float horizontalAperture = 160
    float verticalAperture = 80
}
"""


@pytest.fixture
def shot(tmp_path):
    file = tmp_path / "shot.usda"
    file.write_text(SHOT)
    return file


@pytest.fixture
def scene(shot):
    with primrow.open(shot) as opened:
        yield opened


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def python(tmp_path):
    """Runs a script in a new process, and returns what it prints."""

    def run(*arguments):
        command = [sys.executable, *arguments]
        done = subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, timeout=300, check=False
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
