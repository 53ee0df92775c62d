"""Type-checks every body in the shipped Rust library, whether or not a kernel reaches it."""

from library_index import Library

from rs2cu.transpiler.base.diagnostics import Diagnostic
from rs2cu.transpiler.resolve import defs
from rs2cu.transpiler.resolve.library import LIBRARY_FOLDER

CRATES = sorted(path.parent.name for path in LIBRARY_FOLDER.glob("*/lib.rs"))


def check_library(crates=CRATES):
    library, errors = Library(), []
    for crate in crates:
        for item in filter(_has_body, library.definitions(crate)):
            try:
                library.program._concrete.bodies.of(item)
            except Diagnostic as error:
                errors.append(error)
    return errors


def _has_body(item):
    if not isinstance(item, defs.FnDef | defs.ConstDef) or item.node.attribute("refuse"):
        return False
    return bool(item.node.body if isinstance(item, defs.FnDef) else item.node.value)
