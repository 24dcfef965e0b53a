"""``python -m graphhaar`` is the ``graphhaar`` command."""

import sys

from graphhaar.cli import main

if __name__ == "__main__":
    sys.exit(main())
