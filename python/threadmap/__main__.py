"""The `threadmap` command."""

import os
import sys

from ._program import environment, program


def main() -> None:
    os.execve(program(), ["threadmap", *sys.argv[1:]], environment())


if __name__ == "__main__":
    main()
