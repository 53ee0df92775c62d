"""Type-checks every body in the shipped Rust library, whether or not a kernel reaches it."""

from library_index import Library

from rs2cu.transpiler.base.diagnostics import Diagnostic
from rs2cu.transpiler.resolve import defs
from rs2cu.transpiler.resolve.library import LIBRARY_FOLDER

CRATES = sorted(path.parent.name for path in LIBRARY_FOLDER.glob("*/lib.rs"))


# The same macros write these as write glam's vectors of `f32`, `i32` and `u32`.
REPEATS = {f"of_{scalar}" for scalar in ("f64", "i8", "u8", "i16", "u16", "i64", "u64", "usize")}


def check_library(crates=CRATES):
    library, errors = Library(), []
    for crate in crates:
        for item in filter(_has_body, library.definitions(crate)):
            try:
                library.program._mono.bodies.of(item)
            except Diagnostic as error:
                errors.append(error)
    return errors


def _has_body(item):
    if isinstance(item, defs.ItemDef) and item.module.name in REPEATS:
        return False
    if not isinstance(item, defs.FnDef | defs.ConstDef) or item.node.attribute("refuse"):
        return False
    return bool(item.node.body if isinstance(item, defs.FnDef) else item.node.value)
