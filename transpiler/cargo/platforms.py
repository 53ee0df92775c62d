"""Target platforms and profiles: their `cfg` settings, and which `[target.X]` tables apply."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import lru_cache

from rs2cu.errors import CompileError
from rs2cu.transpiler.base.diagnostics import Diagnostic
from rs2cu.transpiler.base.reading import source_from_text
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.expand.cfg import Cfg, Setting
from rs2cu.transpiler.syntax.parser import tokenize

_CAPABILITIES = (35, 37, 50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90, 100, 103, 120)


@dataclass(frozen=True, slots=True)
class Platform:
    triple: str
    settings: frozenset[Setting]

    @staticmethod
    def of(device: bool, cfg: Iterable[str] = ()) -> Platform:
        """Return the GPU, or an x86-64 Linux host, with extra settings in `--cfg` form."""
        settings: list[Setting] = [("target_pointer_width", "64"), ("target_endian", "little")]
        settings += [("target_has_atomic", width) for width in ("8", "16", "32", "64", "ptr")]
        settings += map(parse_setting, cfg)
        if device:
            values = {"os": "cuda", "arch": "nvptx64", "vendor": "nvidia", "env": ""}
            settings += [("panic", "abort"), *_capabilities(settings)]
        else:
            values = {"os": "linux", "arch": "x86_64", "vendor": "unknown", "env": "gnu"}
            settings += [("panic", "unwind"), ("unix", None), ("target_family", "unix")]
        settings += [(f"target_{key}", value) for key, value in values.items()]
        triple = "nvptx64-nvidia-cuda" if device else "x86_64-unknown-linux-gnu"
        return Platform(triple, frozenset(settings))

    def portable(self) -> Platform:
        """Drop the host's architecture, so that a crate picks portable code over x86 intrinsics."""
        return Platform(self.triple, self.settings - {("target_arch", "x86_64")})

    def applies(self, spec: str) -> bool:
        """Whether this is the platform of a triple or a `cfg(..)`. An empty `spec` means all."""
        if not spec.startswith("cfg("):
            return spec in ("", self.triple)
        return _holds(spec, self.settings)


@dataclass(frozen=True, slots=True)
class Profile:
    """The settings of `[profile.release]` that change what a program does."""

    overflow_checks: bool = False
    debug_assertions: bool = False

    def with_flags(self, overflow_checks: bool | None, debug_assertions: bool | None) -> Profile:
        """Apply rustc's flags. Overflow checks follow debug assertions, unless they are given."""
        if overflow_checks is None:
            overflow_checks = self.overflow_checks or bool(debug_assertions)
        if debug_assertions is None:
            debug_assertions = self.debug_assertions
        return Profile(overflow_checks, debug_assertions)

    @property
    def settings(self) -> list[Setting]:
        """The `cfg` settings that the profile makes."""
        return [(name, None) for name, is_on in asdict(self).items() if is_on]


@lru_cache(maxsize=1024)
def _holds(spec: str, settings: frozenset[Setting]) -> bool:
    source = source_from_text(spec.removeprefix("cfg(").removesuffix(")"))
    try:
        return Cfg(settings).holds(tokenize(source), Span(source, 0, len(source.data)))
    except Diagnostic as error:
        raise CompileError(f"{error.message}, in `[target.'{spec}']`") from None


def parse_setting(text: str) -> Setting:
    """Parse a setting as rustc's `--cfg` takes it: `fast`, or `width="4"`."""
    name, equals, value = text.partition("=")
    return name.strip(), value.strip().strip('"') if equals else None


def _capabilities(settings: list[Setting]) -> list[Setting]:
    """Enable `compute_NN` for the target and every older GPU, as Rust-CUDA does.

    The target is the oldest GPU that the output builds for, unless the user names a newer one.
    """
    named = (re.match(r"compute_(\d+)", v or "") for key, v in settings if key == "target_feature")
    newest = max([75, *(int(match[1]) for match in named if match)])
    return [("target_feature", f"compute_{n}") for n in _CAPABILITIES if n <= newest]
