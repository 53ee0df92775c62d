"""The reader of `Cargo.lock`, in any of its four formats."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from rs2cu.transpiler.cargo.files import Files, Toml, validating
from rs2cu.transpiler.cargo.packages import PATH, Dependency, Package, Source
from rs2cu.transpiler.cargo.semver import Version

LOCKFILE = "Cargo.lock"


@dataclass(frozen=True, slots=True)
class Locked:
    """A locked package. Each of its `dependencies` is a name, perhaps followed by a version."""

    name: str
    version: Version
    source: Source
    commit: str
    checksum: str
    dependencies: tuple[str, ...]


class Lockfile:
    """A workspace's lock file, which is empty if there is none."""

    def __init__(self, files: Files, root: Path) -> None:
        path = root / LOCKFILE
        table = files.toml(path) if files.is_file(path) else {}
        self.packages: defaultdict[str, list[Locked]] = defaultdict(list)
        with validating(path, "lock file"):
            for entry in table.get("package", []):
                self.packages[entry["name"]].append(_locked(entry, table.get("metadata", {})))
            unused = table.get("patch", {}).get("unused", [])
            self.unused_patches = {(e["name"], Version.parse(e["version"])) for e in unused}

    def find(self, parent: Package | None, dependency: Dependency) -> Locked | None:
        """Return the entry for a dependency, unless the manifest has changed to rule it out."""
        entries = [
            entry
            for entry in self.packages[dependency.name]
            if entry.source == dependency.source and dependency.requirement.matches(entry.version)
        ]
        edges = [
            edge.split()[:2]
            for entry in (self.packages[parent.name] if parent else ())
            if parent and entry.version == parent.version
            for edge in entry.dependencies
        ]

        def preference(entry: Locked) -> tuple[bool, Version]:
            return [entry.name, str(entry.version)] in edges, entry.version

        return max(entries, key=preference, default=None)


def _locked(entry: Toml, metadata: Toml) -> Locked:
    name, version = entry["name"], entry["version"]
    source, _, commit = entry.get("source", "").partition("#")
    checksum = entry.get("checksum") or metadata.get(f"checksum {name} {version} ({source})", "")
    return Locked(
        name,
        Version.parse(version),
        Source.parse(source) if source else PATH,
        commit,
        checksum,
        tuple(edge.strip() for edge in entry.get("dependencies", [])),
    )
