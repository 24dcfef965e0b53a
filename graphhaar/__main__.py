"""``python -m graphhaar`` is the ``graphhaar`` command."""

import sys

from graphhaar.cli import run_program

if __name__ == "__main__":
    sys.exit(run_program())
