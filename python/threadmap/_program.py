"""Where the program is, and the NVIDIA libraries that other packages bring for it."""

import importlib.util
import os
import sys
from pathlib import Path

from ._errors import ThreadmapError


def program() -> str:
    path = os.environ.get("THREADMAP_PROGRAM") or str(Path(__file__).parent / "program/bin/threadmap")
    if not os.access(path, os.X_OK):
        raise ThreadmapError(f"there is no program at {path}. Install threadmap again, or set THREADMAP_PROGRAM")
    return path


def environment() -> dict[str, str]:
    variables = dict(os.environ)
    if "THREADMAP_PROGRAM" in variables:
        return variables
    nvidia = importlib.util.find_spec("nvidia")
    folders = [Path(folder, "cu13/lib") for folder in (nvidia and nvidia.submodule_search_locations) or []]
    libraries = [str(folder) for folder in folders if (folder / "libnvrtc.so.13").exists()]
    if libraries:
        variables["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, [libraries[0], variables.get("LD_LIBRARY_PATH")]))
    elif Path(sys.prefix, "conda-meta").is_dir():
        variables.setdefault("THREADMAP_TOOLCHAIN", sys.prefix)
    return variables
