"""The other libraries. Each module has `measure(case)`, which uses all processors and leaves out start-up and files."""
import ctypes
import ctypes.util
import sys
from pathlib import Path

from stopwatch import Unable


def shared_library(name: str) -> ctypes.CDLL:
    """That of the interpreter's own environment, which may be conda-forge's, comes before the system's."""
    path = next(Path(sys.prefix, "lib").glob(f"lib{name}.so*"), None) or ctypes.util.find_library(name)
    if not path:
        raise Unable(f"lib{name} is not installed")
    return ctypes.CDLL(str(path))
