"""`python -m rs2cu` is the same as `rs2cu`."""

import sys

from rs2cu.cli import main

if __name__ == "__main__":
    sys.exit(main())
