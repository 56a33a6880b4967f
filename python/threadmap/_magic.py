"""%%threadmap, for a notebook's cell of CUDA."""

import shlex
import sys
from typing import Any

from ._errors import ThreadmapError
from ._launch import Launch
from ._result import Result


def threadmap(line: str, cell: str) -> Result:
    """Checks a cell that holds a kernel or a whole program. It takes the flags of `threadmap check`, and of a view."""
    from IPython.core.error import UsageError

    launch = Launch()
    # The empty line stands for the magic's own, so that lines have the numbers that the notebook shows.
    launch.add_source("cell.cu", "\n" + cell)
    try:
        launch.words += ["-I", ".", *shlex.split(line)]
        return Result(launch)
    except (ThreadmapError, ValueError) as error:
        launch.close()
        raise UsageError(str(error)) from None


def load_ipython_extension(shell: Any) -> None:
    shell.register_magic_function(threadmap, "cell")


def register_if_in_ipython() -> None:
    if "IPython" in sys.modules and (shell := sys.modules["IPython"].get_ipython()):
        load_ipython_extension(shell)
