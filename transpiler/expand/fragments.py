"""Fragment specifiers: the tokens that `$x:expr`, `$t:ty` and the others match."""

from __future__ import annotations

from rs2cu.transpiler.syntax import recognizer
from rs2cu.transpiler.syntax.cursor import Tokens, expected, group_at, kind_at, peek, span_of
from rs2cu.transpiler.syntax.tokens import Group, TokenTree

KINDS = (
    *("block", "expr", "expr_2021", "ident", "item", "lifetime", "literal", "meta", "pat"),
    *("pat_param", "path", "stmt", "tt", "ty", "vis"),
)
_TRANSPARENT = ("ident", "lifetime", "tt")
_STORED_AS = {"expr_2021": "expr", "pat_param": "pat"}


def may_start(kind: str, tokens: Tokens, i: int, edition: int) -> bool:
    """Decide by one token whether a fragment can start. If so, a malformed one is an error."""
    word, token_kind = peek(tokens, i), kind_at(tokens, i)
    match kind:
        case "tt" | "item" | "stmt":
            return bool(word)
        case "ident":
            return token_kind == "ident" and word != "_"
        case "expr" | "expr_2021":
            if word in ("_", "const"):
                return kind == "expr" and edition >= 2024
            return word not in ("let", "$ty") and recognizer.starts_expr(tokens, i)
        case "ty":
            return token_kind == "lifetime" or recognizer.starts_type(tokens, i)
        case "literal":
            return word == "-" or _is_literal(tokens, i)
        case "lifetime":
            return token_kind == "lifetime"
        case "block":
            return word in recognizer.BRACES
        case "path" | "meta":
            return token_kind == "ident" or word in ("::", "$path", "$ty", "$meta")
        case "vis":
            is_word = token_kind in ("ident", "lifetime")
            return is_word or word[:1] in (",", "$") or recognizer.starts_type(tokens, i)
    return recognizer.starts_pattern(tokens, i) or (word == "|" and _takes_or(kind, edition))


def _takes_or(kind: str, edition: int) -> bool:
    return kind == "pat" and edition >= 2021


def _is_literal(tokens: Tokens, i: int) -> bool:
    if peek(tokens, i) == "$expr":
        inside = group_at(tokens, i).tokens
        last = len(inside) - 1
        return last == (peek(inside, 0) == "-") and _is_literal(inside, last)
    return kind_at(tokens, i) == "literal" or peek(tokens, i) in ("true", "false", "$literal")


def take(kind: str, tokens: Tokens, i: int, edition: int) -> tuple[TokenTree, Tokens, int]:
    """Return the fragment at `i`, the list to continue in, and the index after the fragment.

    The list is a new one if the fragment ends inside a token, as `Vec<u8>` does in `Vec<u8>>`.
    """
    if kind in _TRANSPARENT:
        return tokens[i], tokens, i + 1
    end = min(_skip(kind, tokens, i, edition), len(tokens))
    if kind in ("ty", "path"):
        tokens = recognizer.split_closer(tokens, i, end)
    if end == i and kind != "vis":
        raise expected(f"a `{kind}` fragment", tokens, i, tokens[i].span)
    kind = _STORED_AS.get(kind, kind)
    if end == i + 1 and peek(tokens, i) == "$" + kind:
        return tokens[i], tokens, end
    matched = list(tokens[i:end])
    return Group("", matched, span_of(matched) if matched else tokens[i].span, kind), tokens, end


def _skip(kind: str, tokens: Tokens, i: int, edition: int) -> int:
    match kind:
        case "expr" | "expr_2021":
            return recognizer.skip_expr(tokens, i)
        case "ty":
            return recognizer.skip_type(tokens, i)
        case "pat" | "pat_param":
            return recognizer.skip_pattern(tokens, i, allow_or=_takes_or(kind, edition))
        case "path":
            return recognizer.skip_path(tokens, i, in_type=True)
        case "stmt":
            return recognizer.skip_stmt(tokens, i)
        case "item":
            return recognizer.skip_item(tokens, i)
        case "vis":
            return recognizer.skip_visibility(tokens, i)
        case "literal":
            last = i + (peek(tokens, i) == "-")
            return last + 1 if _is_literal(tokens, last) else i
        case "meta" if peek(tokens, i) != "$meta":
            end = (
                i + 1
                if peek(tokens, i) == "unsafe"
                else recognizer.skip_path(tokens, i, in_type=False)
            )
            if peek(tokens, end) == "=":
                return recognizer.skip_expr(tokens, end + 1)
            return end + (peek(tokens, end) in ("(", "[", "{"))
    return i + 1
