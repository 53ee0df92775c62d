"""Type-checks every body in the shipped Rust library, whether or not a kernel reaches it."""

from library_index import Library

from rs2cu.transpiler.base.diagnostics import Diagnostic
from rs2cu.transpiler.base.options import Options
from rs2cu.transpiler.base.reading import source_from_text
from rs2cu.transpiler.program import Program
from rs2cu.transpiler.resolve import defs
from rs2cu.transpiler.resolve.library import LIBRARY_FOLDER

CRATES = sorted(path.parent.name for path in LIBRARY_FOLDER.glob("*/lib.rs"))


def check_library(crates=CRATES):
    program = Program(source_from_text(""), Options())
    library = Library()
    library.resolver = program._resolver
    library.names = program._resolver._names
    errors = []
    for crate in crates:
        for table in library.tables(library.crate(crate)):
            for item in _bodies(library.resolver, table.defs):
                try:
                    program._concrete.bodies.of(item)
                except Diagnostic as error:
                    errors.append(error)
    return errors


def _bodies(resolver, items):
    for item in items:
        if isinstance(item, defs.ImplDef | defs.TraitDef):
            yield from _bodies(resolver, resolver.members(item).values())
        elif isinstance(item, defs.FnDef | defs.ConstDef) and not item.node.attribute("refuse"):
            if item.node.body if isinstance(item, defs.FnDef) else item.node.value:
                yield item
