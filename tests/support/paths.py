"""Where the checkout and the package's files are."""

import os
from pathlib import Path

ROOT = Path(__file__).parents[2]
PARTS = ("runtime", "transpiler", "typemap")


def package_files():
    """Each file of the package, under the name that it is installed as."""
    for top in ("rs2cu", *PARTS):
        for folder, folders, files in os.walk(ROOT / top):
            folders[:] = [name for name in folders if name != "__pycache__"]
            for path in (Path(folder, name) for name in files):
                yield Path("rs2cu" * (top in PARTS), path.relative_to(ROOT)).as_posix(), path
