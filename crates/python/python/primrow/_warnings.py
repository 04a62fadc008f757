"""What a scene has and primrow leaves out."""

import warnings
from collections.abc import Sequence

# More warnings from one call would bury the rest of the output.
MAX_ISSUED = 40


class SceneWarning(UserWarning):
    """Something about the prim at `path` could not be honoured, as `message` says."""

    def __init__(self, path: str, message: str) -> None:
        super().__init__(path, message)
        self.path = path
        self.message = message

    def __str__(self) -> str:
        # A scene's own text must not send commands to the terminal.
        text = f"{self.path}: {self.message}"
        return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def issue(found: Sequence[tuple[str, str]]) -> None:
    """Issues warnings from the line that called the caller."""
    for path, message in found[:MAX_ISSUED]:
        warnings.warn(SceneWarning(path, message), stacklevel=3)
    if len(found) > MAX_ISSUED:
        more = f"there are {len(found) - MAX_ISSUED} more warnings"
        warnings.warn(SceneWarning("/", more), stacklevel=3)
