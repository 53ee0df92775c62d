"""Random webs of modules, imports and globs: each name must mean what it means to rustc."""

import random
import re
import subprocess

from rs2cu.errors import CompileError
from support.resolving import evaluate, find, parse_expr, resolver_for

MODULES = ["a", "b", "c", "a::d", "b::d"]
NAMES = ["X", "Y", "Z"]
VISIBILITIES = ["", "pub", "pub", "pub", "pub(crate)", "pub(super)"]


def random_web(rng, web):
    """One line of Rust. Each constant has its own value, and `/*a::d*/` marks each module."""
    values = iter(range(1, 1000))

    def target():
        return rng.choice([*(f"crate::{web}::{m}" for m in MODULES * 3), "super", "d"])

    def body(path):
        items = [f"{rng.choice(VISIBILITIES)} use {target()}::*;" for _ in range(rng.randrange(3))]
        for name in NAMES:
            roll, visibility = rng.random(), rng.choice(VISIBILITIES)
            if roll < 0.3:
                items.append(f"{visibility} const {name}: u32 = {next(values)};")
            elif roll < 0.37:
                items.append(f"{visibility} use {target()}::{rng.choice(NAMES)} as {name};")
        if f"{path}::d" in MODULES:
            items.append(f"pub mod d {{ {body(f'{path}::d')} }}")
        rng.shuffle(items)
        return f"{' '.join(items)} /*{path}*/"

    return f"pub mod {web} {{ {' '.join(f'pub mod {m} {{ {body(m)} }}' for m in MODULES[:3])} }}"


def rejected_lines(rustc, folder, lines):
    (folder / "webs.rs").write_text("\n".join(lines))
    command = [rustc, "--edition=2021", "--crate-type=lib", "--emit=metadata", "webs.rs"]
    command += ["--error-format=short", "-Aunused", "-Dambiguous_glob_imports"]
    errors = subprocess.run(command, cwd=folder, capture_output=True, text=True).stderr
    return {
        int(line) - 1: text for line, text in re.findall(r"webs.rs:(\d+):\d+: error(.*)", errors)
    }


def without_rejected(rustc, folder, lines):
    lines, reasons = list(lines), {}
    while rejected := rejected_lines(rustc, folder, lines):
        reasons |= rejected
        lines = ["" if index in rejected else line for index, line in enumerate(lines)]
    return lines, reasons


def check_webs(rustc, folder, seed, count):
    rng = random.Random(seed)
    webs, _ = without_rejected(rustc, folder, [random_web(rng, f"w{i}") for i in range(count)])
    lines, refused = [], {}
    for index, web in enumerate(webs):
        resolver = resolver_for(web)
        for position, part in enumerate(re.split(r"/\*(.*?)\*/", web)):
            if position % 2 == 0:
                lines.append(part)
                continue
            scope = find(resolver, f"w{index}::{part}")
            for name in rng.sample(NAMES, len(NAMES)):
                try:
                    found = evaluate(resolver, parse_expr(resolver, name), scope)
                    lines.append(f"const _: () = assert!({name} == {found});")
                except CompileError:
                    refused[len(lines)] = f"{part}::{name} in {web}"
                    lines.append(f"const _: u32 = {name};")
    _, reasons = without_rejected(rustc, folder, lines)
    assert [case for line, case in refused.items() if line not in reasons] == []
    # Some ambiguities reach rustc's users only as lints, or depend on the order of its work.
    wrong = {line: why for line, why in reasons.items() if line not in refused}
    assert {line: why for line, why in wrong.items() if "ambiguous" not in why} == {}
    return len(lines) - len(refused)


def test_names_mean_what_they_mean_to_rustc(rustc, tmp_path):
    assert check_webs(rustc, tmp_path, seed=1, count=300) > 300
