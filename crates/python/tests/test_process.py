"""The module among threads, signals and other processes."""

import os

import pytest

# It simulates for hours on the way to its last frame.
INTERRUPTED = """
import os, signal, threading, time
import primrow

def interrupt(call):
    # The timer is Python's, so it fires only if the call lets go of the GIL.
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    try:
        call()
    except KeyboardInterrupt:
        print("interrupted")

primrow.grow("shot.usda", "fur.usda", strands=10, simulate=True)
scene = primrow.open("fur.usda", time=900_000)
interrupt(lambda: scene.points("/Scalp"))
interrupt(lambda: scene.render((4, 4)))
scene.time = 0
print(len(scene.points("/Scalp")))
interrupt(lambda: primrow.bake("fur.usda", "baked.usda", frames=(0, 900_000)))
"""

NO_ROOM = """
import resource, primrow
resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
for name in ["fur.usda", "fur.usdc"]:
    try:
        primrow.grow("shot.usda", name, strands=300)
    except OSError as error:
        print(error)
"""

FORKED = """
import os, sys, primrow
scene = primrow.open("shot.usda")
if os.fork() == 0:
    try:
        scene.points("/Scalp")
    except primrow.Error as error:
        print(error)
    sys.exit()
sys.exit(os.wait()[1])
"""

pytestmark = pytest.mark.skipif(os.name != "posix", reason="it needs signals, limits and fork")


def test_ctrl_c_ends_long_calls_and_leaves_a_usable_scene_and_no_file(python, shot, tmp_path):
    assert python("-c", INTERRUPTED).split() == ["interrupted", "interrupted", "3", "interrupted"]
    assert sorted(file.name for file in tmp_path.iterdir()) == ["fur.usda", "shot.usda"]


def test_a_write_that_finds_no_room_names_its_file(python, shot, tmp_path):
    first, second = python("-c", NO_ROOM).splitlines()
    assert "cannot write fur.usda" in first and "cannot write fur.usdc" in second
    assert list(tmp_path.iterdir()) == [shot]


def test_a_forked_child_is_refused_rather_than_left_to_hang(python, shot):
    assert "spawn" in python("-c", FORKED)


def test_the_example_runs(python, root, tmp_path):
    assert "the tips have moved" in python(root / "crates/python/examples/grass.py", "200", "48")
    assert (tmp_path / "grass.ppm").read_bytes().startswith(b"P6 48 27 255\n")
