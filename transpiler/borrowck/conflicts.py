"""The messages for accesses that conflict with a loan, worded as rustc words them."""

from __future__ import annotations

from rs2cu.transpiler.base.diagnostics import Note, SourceError
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.borrowck.mir import Loan, Statement

_MUTABLE_BORROWS = ("borrow_mut", "reserve", "activate")


def conflict_error(
    access: Statement,
    loan: Loan,
    later: Statement | None,
    returned: Span | None,
    outlasts: Span | None,
) -> SourceError:
    """Describe a conflict, and why the loan is still in force.

    That is a `later` use, or the code that makes it part of the result (`returned`) or that needs
    it for a lifetime of the signature (`outlasts`).
    """
    notes: list[Note] = []
    if returned is not None:
        notes = [Note("the borrow must outlive the call, since it is returned here", returned)]
    elif outlasts is not None:
        notes = [Note("this needs the borrow to outlive the function's body", outlasts)]
    elif later is not None and later.access in ("dead", "drop", "assign") and not later.place.path:
        name = f"`{later.place}`" if later.place.local.name else "a temporary"
        notes = [Note(f"the borrow may be used here, when {name} is dropped", later.span)]
    elif later is not None:
        notes = [Note("the borrow is later used here", later.span)]
    if access.access == "dead":
        return _dangling(access, loan, notes, returned, outlasts)
    if loan.kind == "fake":
        verb = "assign" if access.access == "assign" else "mutably borrow"
        notes = [Note("the value is matched here, and cannot change in a guard", loan.span)]
        return SourceError(
            f"cannot {verb} `{access.place}` in match guard", access.span, notes=notes
        )
    kind = "mutable" if loan.kind == "mut" else "immutable"
    first = f"{kind} borrow of `{loan.place}` occurs here"
    first += ", by a closure" * (loan.captured_at is not None)
    first += ", in an earlier iteration of the loop" * (access.loan is loan)
    notes.insert(0, Note(first, loan.captured_at or loan.span))
    return SourceError(_message(access, loan), access.span, notes=notes)


def _message(statement: Statement, loan: Loan) -> str:
    access, place = statement.access, statement.place
    if access == "assign":
        return f"cannot assign to `{place}` because it is borrowed"
    if access == "move":
        return f"cannot move out of `{place}` because it is borrowed"
    if access == "borrow":
        return f"cannot borrow `{place}` as immutable because it is also borrowed as mutable"
    if access not in _MUTABLE_BORROWS:
        return f"cannot use `{place}` because it was mutably borrowed"
    if loan.kind == "mut":
        return f"cannot borrow `{place}` as mutable more than once at a time"
    return f"cannot borrow `{place}` as mutable because it is also borrowed as immutable"


def _dangling(
    end: Statement, loan: Loan, notes: list[Note], returned: Span | None, outlasts: Span | None
) -> SourceError:
    place, local = loan.place, loan.place.local
    if any(step[0] == "mut" for step in place.path):
        notes.insert(0, Note(f"the destructor of `{end.place}` runs here", end.span))
        return SourceError(
            "borrow may still be in use when destructor runs", loan.span, notes=notes
        )
    if loan.captured_at is not None and (returned or outlasts):
        return SourceError(
            f"closure may outlive the current function, but it borrows `{place}`, "
            "which is owned by the current function",
            loan.span,
            notes=[Note(f"`{place}` is borrowed here", loan.captured_at)],
            help=f"write `move` before the closure, so that it owns `{place}`",
        )
    if returned is not None:
        owner = f"local variable `{local.name}`" if local.name else "temporary value"
        is_direct = (returned.start, returned.end) == (loan.span.start, loan.span.end)
        message = f"cannot return {'reference to' if is_direct else 'value referencing'} {owner}"
        notes = [] if is_direct else [Note("it is borrowed here", loan.span)]
        return SourceError(message, returned, notes=notes, help="return the value itself")
    if not local.name:
        notes.insert(0, Note("it is dropped here", end.span))
        help = "give it a name with `let`, so that it lives longer"
        return SourceError(
            "temporary value dropped while borrowed", local.span, notes=notes, help=help
        )
    notes.insert(0, Note(f"`{local.name}` is dropped here while still borrowed", end.span))
    message = f"`{place}` does not live long enough"
    return SourceError(message, loan.captured_at or loan.span, notes=notes)


def guard_error(statement: Statement) -> SourceError | None:
    """Return the error for an access to a binding in a match guard, if it changes the binding."""
    place = statement.place
    changes = statement.access == "assign" or statement.access in _MUTABLE_BORROWS
    if not changes or not place.path or ("raw", 0, 0) in place.path:
        return None
    message = f"cannot change `{place}`, as it is immutable for the pattern guard"
    return SourceError(message, statement.span)
