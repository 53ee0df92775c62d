"""The macro matcher, which matches a call's input against the left side of one rule.

As in rustc, the rule is run as a nondeterministic automaton (NFA): all its threads advance
together, one token at a time, and nothing backtracks. So matching takes linear time, and the same
inputs are ambiguous.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from rs2cu.transpiler.base.diagnostics import SourceError
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.expand import fragments
from rs2cu.transpiler.syntax.cursor import Tokens, describe, end_of, group_at, kind_at, peek
from rs2cu.transpiler.syntax.tokens import Group, Token, TokenTree

Binding: TypeAlias = "TokenTree | list[Binding]"
"""What a metavariable matched, inside one list for each repetition around it."""

_KLEENE = ("*", "+", "?")
_MAX_THREADS = 1000


@dataclass(slots=True, eq=False)
class _Step:
    """A state of the automaton.

    `text` is a token, a bracket, a metavariable's name or a Kleene operator. For `enter`, `target`
    is the step after the repetition. For `repeat` and `separator`, it is the repetition's first
    step.
    """

    kind: Literal["token", "open", "close", "fragment", "enter", "repeat", "separator", "end"]
    text: str = ""
    fragment: str = ""
    target: int = 0
    names: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Mismatch:
    """A failed match after `progress` tokens. `found` is None at the end of the input."""

    progress: int
    found: str | None
    span: Span


_Event: TypeAlias = "tuple[_Step, TokenTree | Literal['start', 'again', 'leave']]"
_Log: TypeAlias = "tuple[_Event, _Log] | None"
_Thread: TypeAlias = "tuple[int, _Log]"


def repetition_suffix(tokens: Tokens, i: int) -> tuple[Token | None, str, int]:
    """Return the separator and the operator that follow `$(..)`, and the index after them."""
    if peek(tokens, i) in _KLEENE:
        return None, peek(tokens, i), i + 1
    if peek(tokens, i + 1) in ("*", "+") and isinstance(separator := tokens[i], Token):
        return separator, peek(tokens, i + 1), i + 2
    raise SourceError("expected one of: `*`, `+`, or `?`", tokens[min(i, len(tokens) - 1)].span)


class Matcher:
    def __init__(self, pattern: Group, edition: int) -> None:
        self._edition = edition
        self._steps: list[_Step] = []
        self._names: list[str] = []
        self._compile(pattern.tokens)
        self._steps.append(_Step("end"))

    def _compile(self, tokens: Tokens) -> bool:
        """Add the steps for these tokens, and return whether they can match the empty input."""
        may_be_empty = True
        i = 0
        while i < len(tokens):
            tree, following = tokens[i], peek(tokens, i + 1)
            is_dollar = peek(tokens, i) == "$"
            if is_dollar and following == "(":
                i, is_optional = self._repetition(tokens, i + 1)
                may_be_empty &= is_optional
            elif is_dollar and kind_at(tokens, i + 1) == "ident" and following != "crate":
                may_be_empty &= self._metavariable(tokens, i) == "vis"
                i += 4
            elif _is_doc_comment(tokens, i):
                i += 2
            else:
                if isinstance(tree, Token):
                    self._steps.append(_Step("token", tree.text))
                else:
                    self._steps.append(_Step("open", peek(tokens, i)))
                    self._compile(tree.tokens)
                    self._steps.append(_Step("close"))
                may_be_empty = False
                i += 1
        return may_be_empty

    def _metavariable(self, tokens: Tokens, dollar: int) -> str:
        name, kind, span = peek(tokens, dollar + 1), peek(tokens, dollar + 3), tokens[dollar].span
        if peek(tokens, dollar + 2) != ":":
            raise SourceError(f"missing fragment specifier after `${name}`", span)
        if kind not in fragments.KINDS:
            help = "the specifiers are " + ", ".join(f"`{kind}`" for kind in fragments.KINDS)
            raise SourceError(f"invalid fragment specifier `{kind}`", span, help=help)
        if name in self._names:
            raise SourceError(f"duplicate matcher binding `${name}`", span)
        self._names.append(name)
        self._steps.append(_Step("fragment", name, kind))
        return kind

    def _repetition(self, tokens: Tokens, i: int) -> tuple[int, bool]:
        body = group_at(tokens, i)
        separator, operator, end = repetition_suffix(tokens, i + 1)
        enter = _Step("enter", operator)
        self._steps.append(enter)
        first, known = len(self._steps), len(self._names)
        may_be_empty = self._compile(body.tokens)
        if may_be_empty and separator is None and operator != "?":
            raise SourceError("repetition matches empty token tree", body.span)
        enter.names = self._names[known:]
        self._steps.append(_Step("repeat", operator, target=first, names=enter.names))
        if separator is not None:
            self._steps.append(_Step("separator", separator.text, target=first))
        enter.target = len(self._steps)
        return end, may_be_empty or operator != "+"

    def _epsilon_closure(self, threads: list[_Thread]) -> list[_Thread]:
        """Move each thread into and out of repetitions, until it needs a token."""
        waiting = []
        while threads:
            at, log = thread = threads.pop()
            step = self._steps[at]
            if step.kind == "enter":
                log = ((step, "start"), log)
                threads.append((at + 1, ((step, "again"), log)))
                if step.text != "+":
                    threads.append((step.target, ((step, "leave"), log)))
            elif step.kind == "repeat":
                after = self._steps[step.target - 1].target
                threads.append((after, ((step, "leave"), log)))
                if step.text != "?":
                    again = step.target if after == at + 1 else at + 1
                    threads.append((again, ((step, "again"), log)))
            else:
                waiting.append(thread)
        return waiting

    def match(self, arguments: Group) -> dict[str, Binding] | Mismatch:
        steps = self._steps
        threads: list[_Thread] = [(0, None)]
        outer: list[tuple[Group, Tokens, int]] = []
        group, i, progress = arguments, 0, 0
        tokens: Tokens = arguments.tokens
        while True:
            word = peek(tokens, i)
            advanced: list[_Thread] = []
            parsing: list[_Thread] = []
            for at, log in self._epsilon_closure(threads):
                step = steps[at]
                if step.kind == "fragment":
                    if fragments.may_start(step.fragment, tokens, i, self._edition):
                        parsing.append((at, log))
                elif not word:
                    if step.kind == "end":
                        return _bindings(log)
                    if step.kind == "close":
                        advanced.append((at + 1, log))
                elif step.text == word:
                    advanced.append((step.target if step.kind == "separator" else at + 1, log))
            place = tokens[i].span if word else end_of(group.span)
            if len(parsing) + bool(advanced) > 1 or len(advanced) > _MAX_THREADS:
                raise SourceError(
                    "local ambiguity: the macro can match this in several ways", place
                )
            if parsing:
                at, log = parsing[0]
                value, tokens, end = fragments.take(steps[at].fragment, tokens, i, self._edition)
                progress, i = progress + end - i, end
                threads = [(at + 1, ((steps[at], value), log))]
                continue
            if not advanced:
                found = describe(tokens[i]) if word else f"`{place.text}`" if outer else None
                return Mismatch(progress, found, place)
            threads, progress = advanced, progress + 1
            if not word:
                group, tokens, i = outer.pop()
            elif isinstance(tree := tokens[i], Group):
                outer.append((group, tokens, i + 1))
                group, tokens, i = tree, tree.tokens, 0
            else:
                i += 1


def _is_doc_comment(tokens: Tokens, i: int) -> bool:
    """Recognize a desugared doc comment, all of whose tokens have the comment's span."""
    return peek(tokens, i) == "#" and peek(tokens, i + 1) == "[" and tokens[i].span.text != "#"


def _bindings(log: _Log) -> dict[str, Binding]:
    events = []
    while log is not None:
        event, log = log
        events.append(event)
    levels: list[list[dict[str, Binding]]] = [[{}]]
    for step, value in reversed(events):
        if not isinstance(value, str):
            levels[-1][-1][step.text] = value
        elif value == "start":
            levels.append([])
        elif value == "again":
            levels[-1].append({})
        else:
            rounds = levels.pop()
            for name in step.names:
                levels[-1][-1][name] = [bound[name] for bound in rounds]
    return levels[0][0]
