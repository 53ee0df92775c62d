"""Kernels whose indices come from parameters and thread indices, which a launcher can bound.

Each is short, with few accesses, so that a bound which is wrong by one is not hidden by another.
"""

from __future__ import annotations

from random import Random

PARAMETERS = "out: &mut [u64], data: &[u32], state: &mut [u32], n: usize, w: u32, k: i32, p: Pair"

_TYPES = ("usize", "usize", "u32", "i32", "i32", "i64")
_UNIFORM = ("n", "n", "w", "w", "k", "k", "p.x", "p.y", "bdx()", "gdx()", "bdy()")
_PLACES = ("(bix() * bdx() + tix())",) * 3 + ("tix()", "tiy()", "bix()", "(bix() * 4 + tix())")


class Writer:
    def __init__(self, rng: Random) -> None:
        self._rng = rng
        self._pick = rng.choice
        self._names: list[str] = []
        self._count = 0
        self._type = rng.choice(_TYPES)

    def kernel(self, name: str) -> str:
        head = f"#[kernel]\npub fn {name}({PARAMETERS}) {{\nif !is_chosen(state) {{ return; }}\n"
        places = [self._pick(_PLACES) for _ in range(self._rng.randint(1, 2))]
        lets = "".join(self._let(self._type, f"{place} as {self._type}") for place in places)
        return f"{head}{lets}{self._block(self._rng.randint(1, 4), 'return')}}}\n"

    def _chance(self, odds: float) -> bool:
        return self._rng.random() < odds

    def _some_type(self) -> str:
        return self._type if self._chance(0.8) else self._pick(_TYPES)

    def _fresh(self) -> str:
        self._count += 1
        return f"v{self._count}"

    def _let(self, ty: str, value: str, mutable: bool = False) -> str:
        self._names.append(self._fresh())
        return f"let {'mut ' * mutable}{self._names[-1]}: {ty} = {value};\n"

    def _variable(self, ty: str) -> str:
        return f"({self._pick(self._names[-3:] + self._names)} as {ty})"

    def _fixed(self, ty: str) -> str:
        if self._chance(0.35):
            return f"{self._pick((0, 1, 1, 2, 3, 4))}{ty}"
        value = f"({self._pick(_UNIFORM)} as {ty})"
        return self._pick((value,) * 6 + (f"({value} - 1)", f"({value} / 2)", f"({value} + 1)"))

    def _positive(self, ty: str) -> str:
        return f"{self._pick((1, 2, 3, 4))}{ty}" if self._chance(0.5) else self._parameter(ty)

    def _parameter(self, ty: str) -> str:
        return f"({self._pick(_UNIFORM)} as {ty})"

    def _expr(self, ty: str, depth: int) -> str:
        if depth <= 0:
            return self._variable(ty) if self._chance(0.85) else self._parameter(ty)
        a = self._expr(ty, depth - self._rng.randint(1, 2))
        b = self._expr(ty, depth - 2) if self._chance(0.4) else self._fixed(ty)
        if self._chance(0.6):
            sums = (f"{a} + {b}", f"{a} - {b}", f"{a} * {self._fixed(ty)} + {b}")
            return f"({self._pick((*sums, f'{self._parameter(ty)} - {a}'))})"
        by, shift = self._positive(ty), self._pick(("1", "2", "(w & 3)", "(tiy() & 1)"))
        other = self._pick(("u8", "u32", "i32", "usize", "i64"))
        forms = (
            *(f"{a} {op} {by}" for op in "//%%"),
            *(f"{a} {op} {b}" for op in "&&|^*"),
            *(f"{a}.{method}({b})" for method in ("min", "min", "max", "saturating_sub")),
            f"{a} << {shift}",
            f"{a} >> {shift}",
            f"{a}.clamp(0, {self._fixed(ty)})",
            f"{a}.rem_euclid({by})",
            f"({a} as usize).div_ceil({by} as usize) as {ty}",
            f"{a}.checked_add({b}).unwrap_or(1)",
            f"({self._expr(other, depth - 1)}) as {ty}",
            f"if {self._condition(0)} {{ {a} }} else {{ {b} }}",
            f"{a} + ({self._condition(0)}) as {ty}",
            f"{a} + (data[{self._rng.randrange(4)}]{self._pick(('', ' % 4', ' as u8'))}) as {ty}",
        )
        return f"({self._pick(forms)})"

    def _condition(self, depth: int = 1) -> str:
        if depth and self._chance(0.35):
            op = self._pick(("&&", "&&", "||", "&"))
            return f"({self._condition(depth - 1)}) {op} ({self._condition(0)})"
        ty = self._some_type()
        left = self._expr(ty, self._pick((0, 0, 0, 1)) * (depth or self._chance(0.5)))
        right = self._variable(ty) if self._chance(0.2) else self._fixed(ty)
        if self._chance(0.06):
            right = self._pick((f"{ty}::MAX - {self._fixed(ty)}", f"(out.len() as {ty})"))
        return f"{left} {self._pick(('<', '<', '<', '<=', '>', '>=', '==', '!='))} {right}"

    def _access(self) -> str:
        ty, at = self._some_type(), self._fresh()
        text = f"let {at} = {self._expr(ty, self._pick((0, 1, 1, 2, 3)))} as usize;\n"
        value = f"({self._variable('u64')} * 2 + 1)"
        if self._chance(0.15):
            end = f"{at} + {self._fixed('usize')}"
            return f"{text}for x in &mut out[{at}..{end}] {{ *x = *x * 3 | {value}; }}\n"
        return f"{text}out[{at}] = out[{at}] * 3 | {value};\n"

    def _block(self, depth: int, leave: str) -> str:
        """`leave` is how to skip the rest of it."""
        outer, text = len(self._names), ""
        for _ in range(self._rng.randint(0, 2)):
            text += self._statement(leave)
        if depth <= 0:
            text += self._access()
        elif self._chance(0.5):
            text += self._loop(depth - 1)
        else:
            text += f"if {self._condition()} {{\n{self._block(depth - 1, leave)}}}"
            text += f" else {{\n{self._block(0, leave)}}}\n" if self._chance(0.15) else "\n"
        text += self._access() if depth > 0 and self._chance(0.1) else ""
        del self._names[outer:]
        return text

    def _statement(self, leave: str) -> str:
        ty, roll = self._some_type(), self._rng.random()
        if roll < 0.5:
            return self._let(ty, self._expr(ty, self._rng.randint(1, 2)))
        if roll < 0.7:
            return f"if {self._condition()} {{ {leave}; }}\n"
        if roll < 0.8:
            flag = self._fresh()
            return f"let {flag} = {self._condition()};\nif !{flag} {{ {leave}; }}\n"
        if roll < 0.85:
            return f'assert!({self._condition(0)}, "no");\n'
        text = self._let(ty, self._expr(ty, 1), mutable=True)
        return f"{text}if {self._condition()} {{ {self._names[-1]} = {self._expr(ty, 1)}; }}\n"

    def _loop(self, depth: int) -> str:
        """Whatever it changes stays in scope after it."""
        ty, text, moves = self._some_type(), "", ""
        start, end = (self._expr(ty, 0) if self._chance(0.3) else self._fixed(ty) for _ in "ab")
        if self._chance(0.3):
            text = self._let(ty, self._expr(ty, 0), mutable=True)
            amount = self._fixed(ty) if self._chance(0.8) else self._variable(ty)
            moves = f"{self._names[-1]} {self._pick('+++-')}= {amount};\n"
            if self._chance(0.3):
                text = f"let mut {self._names[-1]}: {ty} = {self._pick('01')};\n"
                flips = ("1 - @", "@ ^ 1", "(@ + 1) % 2", "2 - @", self._expr(ty, 1))
                moves = f"@ = {self._pick(flips)};\n".replace("@", self._names[-1])
            moves = f"if {self._condition(0)} {{ {moves}}}\n" if self._chance(0.25) else moves
        head = "if is_spent(state) { return; }\n" + "barrier();\n" * self._chance(0.2)
        if self._chance(0.6):
            self._names.append(name := self._fresh())
            stride = f".step_by({self._positive('usize')})"
            order = self._pick(("", "", "", ".rev()", stride, stride))
            over = f"({start}{self._pick(('..', '..', '..='))}{end}){order}"
            parts = [self._block(depth, self._pick(("continue", "break"))), moves]
            self._rng.shuffle(parts)
            self._names.pop()
            return f"{text}for {name} in {over} {{\n{head}{''.join(parts)}}}\n"
        text += self._let(ty, start, mutable=True)
        name, by = self._names[-1], self._positive(ty)
        test, step = self._pick(
            (
                (f"< {end}", f"+= {by}"),
                (f"<= {end}", f"+= {by}"),
                (f"!= {end}", "+= 1"),
                (f"> {end}", f"-= {by}"),
                (f"< {end}", "*= 2"),
                ("> 0", self._pick(("/= 2", ">>= 1"))),
            )
        )
        parts = [self._block(depth, self._pick(("continue", "break"))), moves, f"{name} {step};\n"]
        if self._chance(0.3):
            self._rng.shuffle(parts)
        return f"{text}while {name} {test} {{\n{head}{''.join(parts)}}}\n"
