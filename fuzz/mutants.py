"""Damages Rust sources at random, and checks that rs2cu answers with a `CompileError` or with CUDA.

`python -m fuzz.mutants --seconds N` takes turns at whole fixtures, at the tokens of macro calls and
definitions, and at the types and closures that a host writes. It counts processor time.
"""

from __future__ import annotations

import argparse
import os
import random
import re
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import rs2cu
from rs2cu import typemap

FIXTURES = Path(__file__).parents[1] / "fixtures"
_TOKEN = re.compile(r'//.*|"(?:\\.|[^"\\])*"|\'\\?.\'|\d[\w.]*\w|\w+|[-+*/%&|^<>=!:.]+|\s+|.')
_KINDS = [
    words.split()
    for words in (
        "u8 i8 u16 i32 u32 u64 i64 usize u128 f32 f64 bool char () _ Self str [u8] &u8 !",
        "+ - * / % & | ^ << >> == != < <= && || .. ..=",
        "= += -= *= <<= |=",
        "0 1 2 3 255 256 0.5 1e40 true 'a' \"a\" () [] None",
        "mut ref move const static unsafe pub dyn impl as",
        "break continue return",
        "iter iter_mut into_iter copied rev len sum map clone into unwrap",
    )
]
_STRAYS = [
    *"\"'\\`$#?@{}()[]<>,;\0\r\u00e9\u202e\U0001f600",
    "/*",
    "//",
    "r#",
    'r#"',
    "b'",
    "{0}",
    "{:",
]
_MACRO = re.compile(r"\bmacro_rules!|\w!\s*[(\[{]|#\[")
_TYPES = (
    "&mut [f32]",
    "*const (u8, [Option<&'a sim::Real>; 4])",
    "fn(u8, bool) -> [f16; 2 * 3]",
    "Pair<[u16; WIDTH + 1], (bool, char)>",
    "<Pair<u8, f32> as Halves>::Left",
    "core::option::Option<sim::Real>",
    "[[i64; { 1 << 2 }]; size_of::<u32>()]",
)
_CONSTANTS = ("3", "{ WIDTH * 2 }", "size_of::<Pair<u8, u16>>()")
_CLOSURES = ("|x| x * 2 + 1", "|x: u32| -> u32 { if x > 1 { twice(x) } else { 0 } }", "twice")
_GENERIC = """
mod sim { pub type Real = f64; }
const WIDTH: usize = 3;
#[derive(Clone, Copy)]
struct Pair<A, B>(A, B);
trait Halves { type Left; }
impl<A, B> Halves for Pair<A, B> { type Left = A; }
fn twice(x: u32) -> u32 { 2 * x }
#[kernel]
fn apply<T: Copy, const N: usize, F: Fn(u32) -> u32>(f: F, x: &mut [T], y: &mut [u32; N]) {
    x[0] = x[f(y[0]) as usize];
}
"""
_SLOW_SECONDS = 5


def mutate(text: str, rng: random.Random, *, in_macros: bool = False) -> str:
    """Most changes swap like for like, so that the result gets past the parser."""
    tokens = _TOKEN.findall(text)
    solid = [i for i, token in enumerate(tokens) if not token.isspace() and token[:2] != "//"]
    targets = _inside_macros(text, tokens, solid) if in_macros else solid
    for _ in range(rng.choice((1, 1, 1, 2, 4))):
        at, choice = rng.choice(targets), rng.random()
        similar = next((kind for kind in _KINDS if tokens[at] in kind), None)
        if similar is None and tokens[at].isidentifier():
            similar = [tokens[i] for i in solid if abs(i - at) < 80 and tokens[i].isidentifier()]
        if similar and choice < 0.7:
            tokens[at] = rng.choice(similar)
        elif choice < 0.75:
            tokens[at] = "" if similar or choice < 0.5 else tokens[at] * 2
        elif choice < 0.8:
            cut = rng.randint(0, len(tokens[at]))
            tokens[at] = tokens[at][:cut] + rng.choice(_STRAYS) + tokens[at][cut:]
        elif choice < 0.89:
            tokens[at] = rng.choice(("&", "*", "&mut ", "-", "!", "|| ", "$", "#")) + tokens[at]
        elif choice < 0.99:
            start = rng.choice(solid)
            tokens[at] += "".join(tokens[start : start + rng.randrange(12)])
        else:
            return "".join(tokens[:at])
    return "".join(tokens)


def _inside_macros(text: str, tokens: list[str], solid: list[int]) -> list[int]:
    """The tokens between the brackets of macro calls, definitions and attributes."""
    starts = {match.end() - 1 for match in _MACRO.finditer(text)}
    inside, is_waiting, depth, offset = set(), False, 0, 0
    for number, token in enumerate(tokens):
        is_waiting |= offset in starts
        offset += len(token)
        if token in ("(", "[", "{") and (is_waiting or depth):
            is_waiting, depth = False, depth + 1
        elif token in (")", "]", "}") and depth:
            depth -= 1
        elif depth:
            inside.add(number)
    return [number for number in solid if number in inside] or solid


def outcome(action: Callable[[], object]) -> str:
    """ "ok", "error", "unsupported", or the description of a fault."""
    try:
        action()
    except rs2cu.CompileError as error:
        shown = str(error)
        return f"fault: {shown}" if error.status == "internal" else error.status
    except Exception as error:
        return f"fault: {error!r}"
    return "ok"


def trials(seed: int) -> Iterator[tuple[str, str, str]]:
    """Endless mutants: the kind of each, its text and its outcome."""
    rng = random.Random(seed)
    # A file of a crate, or one that is invalid already, would fail before its mutation is reached.
    paths = [path for path in sorted(FIXTURES.glob("*/*.rs")) if not path.name.startswith("reject")]
    sources = [path.read_text(encoding="utf-8") for path in paths]
    with_calls = [source for source in sources if re.search(r"\w![(\[{]", source)]
    with_rules = [source for source in sources if "macro_rules!" in source]
    while True:
        source = mutate(rng.choice(sources), rng)
        yield "fixture", source, outcome(partial(rs2cu.transpile_source, source))
        source = mutate(rng.choice(rng.choice((with_calls, with_rules))), rng, in_macros=True)
        yield "macro", source, outcome(partial(rs2cu.transpile_source, source))
        written = mutate(rng.choice(_TYPES), rng)
        yield "type", written, outcome(partial(_read_type, written))
        generics = {"T": "f32", "N": "3", "F": "twice"}
        name, texts = rng.choice((("T", _TYPES), ("N", _CONSTANTS), ("F", _CLOSURES)))
        generics[name] = mutate(rng.choice(texts), rng)
        action = partial(rs2cu.transpile_source, _GENERIC, kernel="apply", generics=generics)
        yield "generic", f"{name}={generics[name]}", outcome(action)


def _read_type(written: str) -> None:
    """Everything that takes a type as text. The mapper's answer is the outcome."""
    readers = (
        partial(typemap.RingKernelParamKind.from_param, "x"),
        typemap.slice_element_type,
        typemap.is_mutable_reference,
        typemap.is_grid_pos_type,
        rs2cu.load_source(_GENERIC).dtype,
    )
    for read in readers:
        try:
            read(written)
        except rs2cu.CompileError as error:
            if error.status == "internal":
                raise
    typemap.TypeMapper().map_type(written).to_cuda_string()


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m fuzz.mutants", description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--save", type=Path, default=Path("build/fuzz"), metavar="DIR")
    args = parser.parse_args()
    os.environ["RS2CU_VERIFY_IR"] = "1"
    counts: Counter[str] = Counter()
    kinds: Counter[str] = Counter()
    start = last = time.process_time()
    for kind, text, result in trials(args.seed):
        took, last = time.process_time() - last, time.process_time()
        if took > _SLOW_SECONDS and not result.startswith("fault"):
            result = f"slow: {result} after {took:.0f} s"
        kinds[kind] += 1
        counts[result.partition(":")[0]] += 1
        if result.startswith(("fault", "slow")):
            args.save.mkdir(parents=True, exist_ok=True)
            path = args.save / f"{kind}_{args.seed}_{counts.total()}.rs"
            path.write_bytes(text.encode())
            print(f"{path}: {result.splitlines()[0]}", flush=True)
        if last - start > args.seconds:
            break
    for tally in (kinds, counts):
        print(", ".join(f"{count} {name}" for name, count in sorted(tally.items())))
    return 1 if counts["fault"] else 0


if __name__ == "__main__":
    sys.exit(main())
