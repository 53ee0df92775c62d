"""The rules of a `macro_rules!` definition, and the selection of one for a call."""

from __future__ import annotations

from rs2cu.transpiler.base.diagnostics import Note, SourceError
from rs2cu.transpiler.expand.matcher import Binding, Matcher, Mismatch
from rs2cu.transpiler.syntax import ast
from rs2cu.transpiler.syntax.cursor import end_of, expected, group_at, kind_at, peek
from rs2cu.transpiler.syntax.tokens import Group


class Rules:
    def __init__(self, macro: ast.MacroRules, edition: int) -> None:
        self._macro = macro
        self._rules: list[tuple[Matcher, Group]] = []
        tokens, span = macro.rules.tokens, macro.rules.span
        if not tokens:
            raise SourceError("macros must contain at least one rule", macro.span)
        for i in range(0, len(tokens), 4):
            if kind_at(tokens, i) != "group":
                raise expected("a matcher in brackets", tokens, i, span)
            if peek(tokens, i + 1) != "=>":
                raise expected("`=>`", tokens, i + 1, span)
            if kind_at(tokens, i + 2) != "group":
                raise expected("the rule's body in brackets", tokens, i + 2, span)
            if peek(tokens, i + 3) not in (";", ""):
                raise expected("`;`", tokens, i + 3, span)
            self._rules.append((Matcher(group_at(tokens, i), edition), group_at(tokens, i + 2)))

    def select(self, call: ast.MacroCall) -> tuple[Group, dict[str, Binding]]:
        """Return the body and the bindings of the first rule that matches.

        If none does, the error points where the longest partial match stopped.
        """
        mismatches: list[Mismatch] = []
        for matcher, body in self._rules:
            result = matcher.match(call.input)
            if not isinstance(result, Mismatch):
                return body, result
            mismatches.append(result)
        best = max(mismatches, key=lambda mismatch: mismatch.progress)
        macro = self._macro
        notes = [] if macro.span.file.is_library else [Note("when calling this macro", macro.span)]
        if best.found is not None:
            message = f"no rules of `{macro.name}!` expected {best.found}"
            raise SourceError(message, best.span, notes=notes)
        place = end_of(call.input.tokens[-1].span) if call.input.tokens else call.span
        raise SourceError(f"unexpected end of the call of `{macro.name}!`", place, notes=notes)
