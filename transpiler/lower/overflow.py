"""Overflow checks: which bodies have them, as under rustc's `-C overflow-checks`.

A function follows its own crate's setting. The library is compiled for each caller, and its
operators wrap, unless one of two attributes says otherwise:

    #[inherit_overflow_checks]    its operators are checked if the calling crate's are
    #[wraps]                      neither it nor the library code that it calls is checked

A dialect's crate acts as if all of it were marked `#[wraps]`.
"""

from __future__ import annotations

from typing import NamedTuple

from rs2cu.transpiler.check.types import Args, Owner
from rs2cu.transpiler.resolve.defs import Crate, FnDef
from rs2cu.transpiler.resolve.library import LOOKALIKES


class OverflowChecks(NamedTuple):
    """What is checked in one body.

    `operators` covers those that the user or a dependency wrote, and `library_operators` those in
    the library's text, which macros also put in other bodies. `inherited` is the setting of the
    crate that the body is compiled for, and passes to the library functions that it calls.
    """

    operators: bool = False
    inherited: bool = False
    library_operators: bool = False


def checks_of_crate(crate: Crate) -> OverflowChecks:
    return OverflowChecks(crate.overflow_checks, crate.overflow_checks)


def checks_of(item: Owner | None, crate: Crate, args: Args, inherited: bool) -> OverflowChecks:
    """The checks of an item's body or of a closure in it, given its caller's `inherited`."""
    if not crate.is_library:
        # rustc compiles a generic function as part of the crate that instantiates it.
        own = crate.overflow_checks
        return OverflowChecks(own, own or (inherited and bool(args)))
    if not inherited or not isinstance(item, FnDef) or item.node.attribute("wraps") is not None:
        return OverflowChecks()
    if crate.name not in ("core", *LOOKALIKES):
        return OverflowChecks()
    inherits = item.node.attribute("inherit_overflow_checks") is not None
    return OverflowChecks(inherited=True, library_operators=inherits)
