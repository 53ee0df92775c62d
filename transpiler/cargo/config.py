"""Cargo's configuration: each `.cargo/config.toml` at or above a folder, then CARGO_HOME's."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from rs2cu.errors import CompileError
from rs2cu.transpiler.cargo.files import Files, Toml, validating, variable_name
from rs2cu.transpiler.cargo.packages import CRATES_IO, Source
from rs2cu.transpiler.cargo.platforms import Platform

_PATH_KEYS = ("path", "directory", "local-registry")
_SECRET_KEYS = ("token", "secret-key", "proxy", "credential-provider")
_CODEGEN_FLAG = re.compile(r"(?:^|\0)(?:-C\0?|--codegen[=\0])([\w-]+)=?(\w*)")
_CFG_FLAG = re.compile(r"(?:^|\0)--cfg[=\0]([^\0]+)")


class Config:
    """The merged files. The nearest wins, and relative paths are resolved."""

    def __init__(self, files: Files, folder: Path) -> None:
        self._files = files
        self.table: Toml = {}
        self.path = folder
        """The nearest file, which is blamed for an error in the merged table."""
        homes = [*(each / ".cargo" for each in files.ancestors(folder)), files.cargo_home()]
        for home in reversed(dict.fromkeys(homes)):
            paths = (home / "config", home / "config.toml")
            if path := next(filter(files.is_file, paths), None):
                self._add(path, ())

    def _add(self, path: Path, includers: tuple[Path, ...]) -> None:
        table = self._files.toml(path)
        if (public := _without_secrets(table)) != table:
            self._files.redacted[path] = toml_text(public).encode()
        with validating(path, "Cargo configuration"):
            if path in includers:
                raise ValueError("it includes itself")
            for entry in table.get("include", []):
                entry = {"path": entry} if isinstance(entry, str) else entry
                included = self._files.join(path.parent, entry["path"])
                if self._files.is_file(included) or not entry.get("optional"):
                    self._add(included, (*includers, path))
            located = {key: self._locate(table.get(key, {}), path) for key in ("source", "patch")}
            relative = {
                name: {"value": str(self._files.join(path.parent.parent, entry["value"]))}
                for name, entry in table.get("env", {}).items()
                if isinstance(entry, dict) and entry.get("relative")
            }
            located["env"] = merge(table.get("env", {}), relative)
            self.table, self.path = merge(self.table, table | located), path

    def _locate(self, table: Toml, file: Path) -> Toml:
        located = dict(table)
        for key, value in table.items():
            if isinstance(value, dict):
                located[key] = self._locate(value, file)
            elif key in _PATH_KEYS:
                located[key] = self._files.join(file.parent.parent, value)
        return located

    def registry(self, name: str) -> Source:
        """Return the registry that a manifest names with `registry = "name"`."""
        if name == "crates-io":
            return CRATES_IO
        index = self._files.variable(f"CARGO_REGISTRIES_{variable_name(name)}_INDEX")
        with validating(self.path, "Cargo configuration"):
            index = index or self.table.get("registries", {}).get(name, {}).get("index")
            if not index:
                raise CompileError(f"the registry `{name}` is not in any `.cargo/config.toml`")
            return Source.registry(index)

    def replacement(self, source: Source) -> Toml:
        """Return the `[source]` table that replaces a source. It is empty if none does."""
        with validating(self.path, "Cargo configuration"):
            tables = self.table.get("source", {})
            names = [name for name, table in tables.items() if _source_of(name, table) == source]
            table: Toml = {}
            while names and (name := tables[names[-1]].get("replace-with")):
                if name in names:
                    raise ValueError(f"the source `{name}` is replaced with itself")
                if name not in tables:
                    return {"registry": self.registry(name).url}
                names.append(name)
                table = tables[name]
            return table

    def cfg(self, platform: Platform) -> list[str]:
        """Return the `--cfg` settings among the `rustflags` that Cargo would use."""
        return _CFG_FLAG.findall(self._flags(platform))

    def codegen_switch(self, platform: Platform, name: str) -> bool | None:
        """Return the last value of `-C name` among those `rustflags`, if it is there."""
        found = _CODEGEN_FLAG.findall(self._flags(platform))
        values = {key.replace("_", "-"): value for key, value in found}
        return values[name] not in ("n", "no", "off", "false") if name in values else None

    def _flags(self, platform: Platform) -> str:
        with validating(self.path, "Cargo configuration"):
            return "\0".join(self._rustflags(platform))

    def _rustflags(self, platform: Platform) -> list[str]:
        """Return the flags of the first of Cargo's four places that has any, or that is set."""

        def words(table: Toml) -> list[str]:
            flags = table.get("rustflags", [])
            return flags.split() if isinstance(flags, str) else list(flags)

        for name, separator in (("CARGO_ENCODED_RUSTFLAGS", "\x1f"), ("RUSTFLAGS", None)):
            if (value := self._files.optional_variable(name)) is not None:
                return value.split(separator)
        variable = self._files.variable
        targets = self.table.get("target", {}).items()
        flags = [flag for spec, table in targets if platform.applies(spec) for flag in words(table)]
        flags += variable(f"CARGO_TARGET_{variable_name(platform.triple)}_RUSTFLAGS").split()
        build = self.table.get("build", {})
        return flags or [*words(build), *variable("CARGO_BUILD_RUSTFLAGS").split()]

    def environment(self) -> dict[str, str]:
        """Return the variables of `[env]`. The process's own value wins, unless one is forced."""
        variables = {}
        with validating(self.path, "Cargo configuration"):
            for name, entry in self.table.get("env", {}).items():
                entry = {"value": entry} if isinstance(entry, str) else entry
                own = None if entry.get("force") else self._files.optional_variable(name)
                variables[name] = entry["value"] if own is None else own
        return variables


def merge(low: Any, high: Any) -> Any:
    """Merge two TOML values as Cargo does: tables by key, arrays end to end, else `high` wins."""
    if isinstance(low, dict) and isinstance(high, dict):
        return low | {key: merge(low.get(key), value) for key, value in high.items()}
    return low + high if isinstance(low, list) and isinstance(high, list) else high


def toml_text(table: Toml) -> str:
    return "".join(f"{_toml(key)} = {_toml(value)}\n" for key, value in table.items())


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_toml(key)} = {_toml(each)}' for key, each in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(value, ensure_ascii=False, default=str)


def _without_secrets(table: Toml) -> Toml:
    return {
        key: _without_secrets(value) if isinstance(value, dict) else value
        for key, value in table.items()
        if key not in _SECRET_KEYS or isinstance(value, dict)
    }


def _source_of(name: str, table: Toml) -> Source | None:
    if name == "crates-io":
        return CRATES_IO
    if "git" in table:
        return Source.git(table)
    return Source.registry(table["registry"]) if "registry" in table else None
