"""Build scripts: the form of their output, and what one that has not run might have set."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import TypedDict

from rs2cu.transpiler.base import disk
from rs2cu.transpiler.cargo.files import Files, variable_name
from rs2cu.transpiler.cargo.packages import MANIFEST, PATH, Package
from rs2cu.transpiler.expand.cfg import Setting

OUT_DIR = "${OUT_DIR}"
"""Stands for the output folder in a script's environment variables and files."""

_SETS_CFG = re.compile(r"[-_]cfg\b|autocfg|cfg_aliases")
_WELL_KNOWN = re.compile(
    r"target_\w+|rustc|test|doc|docs_?rs|doc_cfg|doctest|miri|clippy|rustfmt|unix|windows|panic|"
    r"feature|debug_assertions|overflow_checks|proc_macro|sanitize|loom|kani|fuzzing|coverage\w*"
)
"""The settings that come from rustc or from a developer's tool, and not from a build script."""


class ScriptOutput(TypedDict):
    """The result of a build script. Pickles store it, so it is plain data."""

    cfg: list[str]
    environment: dict[str, str]
    files: dict[str, bytes]


def package_environment(package: Package) -> dict[str, str]:
    """Return the variables with which Cargo describes a package to its code."""
    version = str(package.version)
    keys = ("name", "authors", "description", "homepage", "repository", "license", "rust-version")
    values = {key: package.metadata.get(key, "") for key in keys}
    for key, number in zip(("major", "minor", "patch"), package.version.numbers, strict=True):
        values[f"version-{key}"] = str(number)
    values["version-pre"] = version.partition("+")[0].partition("-")[2]
    return {f"CARGO_PKG_{variable_name(key)}": value for key, value in values.items()} | {
        "CARGO_PKG_VERSION": version,
        "CARGO_MANIFEST_DIR": str(package.folder),
        "CARGO_MANIFEST_PATH": str(package.folder / MANIFEST),
    }


def possible_settings(files: Files, package: Package) -> Callable[[Setting], bool]:
    """Return a test of whether a package's script might set a `cfg`, judged from its text.

    It might set a name that it mentions, or one that it builds from a prefix. A third-party script
    might set any unusual name through a helper crate.
    """
    assert package.build_script is not None
    text = "\n".join(_script_texts(files, package.build_script.file))
    text = re.sub(r"(?m)^\s*//.*|rustc-check-cfg=.*", "", text)
    has_helpers = any(each.kind == "build" for each in package.dependencies)
    words = set(re.findall(r"\w+", text)) if _SETS_CFG.search(text) else set()
    prefixes = re.findall(r"rustc-cfg=(\w*)(?:\{|\")", text)
    prefixes += ["has_", "rustc_"] if "autocfg" in text else []
    prefixes += [""] if has_helpers and package.source is not PATH else []
    features = re.findall(r'rustc-cfg=feature=\\?"([^"\\]*)', text)

    def may_set(setting: Setting) -> bool:
        name, value = setting
        if name == "feature":
            return any(value == each or "{" in each for each in features)
        if _WELL_KNOWN.fullmatch(name):
            return False
        return name in words or name.startswith(tuple(prefixes))

    return may_set


def _script_texts(files: Files, script: Path) -> list[str]:
    """Read a script and the module files beside it."""
    paths, texts = [script], []
    for path in paths:
        texts.append(files.optional_text(path) or "")
        names = [f"{name}.rs" for name in re.findall(r"\bmod +(\w+) *;", texts[-1])]
        names += [f"{name[:-3]}/mod.rs" for name in names]
        names += re.findall(r'(?:path *=|include!\() *"([^"]+\.rs)"', texts[-1])
        for other in (disk.real(path.parent / name) for name in names):
            if other not in paths and disk.is_file(other):
                paths.append(other)
    return texts
