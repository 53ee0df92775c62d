"""Damages Rust sources at random, and checks that rs2cu answers with a `CompileError` or with CUDA.

`python -m fuzz.mutants --seconds N` works on the fixtures, and on written types.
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
from rs2cu.typemap import TypeMapper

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
_TYPES = ("&mut [f32]", "*const (u8, [Option<&'a sim::Real>; 4])", "fn(u8, bool) -> [f16; 2 * 3]")


def mutate(text: str, rng: random.Random) -> str:
    """Most changes swap like for like, so that the result gets past the parser."""
    tokens = _TOKEN.findall(text)
    solid = [i for i, token in enumerate(tokens) if not token.isspace() and token[:2] != "//"]
    for _ in range(rng.choice((1, 1, 1, 2, 4))):
        at, choice = rng.choice(solid), rng.random()
        similar = next((kind for kind in _KINDS if tokens[at] in kind), None)
        if similar is None and tokens[at].isidentifier():
            similar = [tokens[i] for i in solid if abs(i - at) < 80 and tokens[i].isidentifier()]
        if similar and choice < 0.7:
            tokens[at] = rng.choice(similar)
        elif choice < 0.8:
            tokens[at] = "" if similar or choice < 0.3 else tokens[at]
        elif choice < 0.9:
            tokens[at] = rng.choice(("&", "*", "&mut ", "-", "!", "|| ", "$", "#")) + tokens[at]
        else:
            start = rng.choice(solid)
            tokens[at] += "".join(tokens[start : start + rng.randrange(12)])
    return "".join(tokens)


def outcome(action: Callable[[], object]) -> str:
    """ "ok", "error", "unsupported", or the description of a fault."""
    try:
        action()
    except rs2cu.CompileError as error:
        return f"fault: {error}" if error.status == "internal" else error.status
    except Exception as error:
        return f"fault: {error!r}"
    return "ok"


def trials(seed: int) -> Iterator[tuple[str, str]]:
    """Endless mutants, each with its outcome."""
    rng = random.Random(seed)
    sources = [path.read_text(encoding="utf-8") for path in sorted(FIXTURES.rglob("*.rs"))]
    while True:
        source, written = mutate(rng.choice(sources), rng), mutate(rng.choice(_TYPES), rng)
        yield source, outcome(partial(rs2cu.transpile_source, source))
        yield written, outcome(partial(TypeMapper().map_type, written))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m fuzz.mutants", description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--save", type=Path, default=Path("build/fuzz"), metavar="DIR")
    args = parser.parse_args()
    os.environ["RS2CU_VERIFY_IR"] = "1"
    counts: Counter[str] = Counter()
    end = time.monotonic() + args.seconds
    for text, result in trials(args.seed):
        counts[result.partition(":")[0]] += 1
        if result.startswith("fault"):
            args.save.mkdir(parents=True, exist_ok=True)
            path = args.save / f"mutant_{args.seed}_{counts.total()}.rs"
            path.write_text(text, encoding="utf-8")
            print(f"{path}: {result.splitlines()[0]}", flush=True)
        if time.monotonic() > end:
            break
    print(", ".join(f"{count} {name}" for name, count in sorted(counts.items())))
    return 1 if counts["fault"] else 0


if __name__ == "__main__":
    sys.exit(main())
