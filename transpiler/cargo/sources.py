"""Where the packages of a registry or a git repository lie on this machine.

The places are tried in order: the source's replacement, Cargo's own downloads, and the store of
`rs2cu fetch`. Nothing here uses the network or writes a file.

    CARGO_HOME/registry/src/HOST-HASH/NAME-VERSION/         STORE/registry/KEY/NAME-VERSION/
    CARGO_HOME/registry/cache/HOST-HASH/NAME-VERSION.crate  STORE/git/KEY/COMMIT/
    CARGO_HOME/git/checkouts/REPO-HASH/SHORT_COMMIT/        STORE/git/KEY/refs/REFERENCE
"""

from __future__ import annotations

import hashlib
import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import quote, urlsplit

from rs2cu.errors import CompileError
from rs2cu.transpiler.base import disk
from rs2cu.transpiler.cargo.lockfile import Locked
from rs2cu.transpiler.cargo.packages import CRATES_IO, MANIFEST, Package, Source, Unavailable
from rs2cu.transpiler.cargo.semver import Version
from rs2cu.transpiler.cargo.workspace import Workspace

_COMPLETE = ".cargo-ok"
_SHORT_COMMIT = 7


@dataclass(frozen=True, slots=True)
class Candidate:
    """A version of a package, whose manifest is read only if it is considered."""

    version: Version
    load: Callable[[], Package | Unavailable]

    @staticmethod
    def of(package: Package) -> Candidate:
        return Candidate(package.version, lambda: package)


class Sources:
    def __init__(self, workspace: Workspace) -> None:
        self._folder = workspace.folder
        self._config = workspace.config
        self._manifests = workspace.manifests
        self._files = workspace.manifests.files
        self._listings: dict[tuple[Path, str], list[Path]] = {}
        self._unpacked: dict[Path, Path] = {}

    def places(self, source: Source, name: str, locked: Locked | None) -> Iterator[list[Candidate]]:
        """Yield the versions of a package in each place. With `locked`, others may be left out."""
        replacement = self._config.replacement(source)
        if "directory" in replacement:
            yield self._search(replacement["directory"], "*", source, name)
        if "local-registry" in replacement:
            yield self._versions([replacement["local-registry"]], ".crate", source, name, locked)
        if source.kind == "git":
            for checkout in self._checkouts(source, locked.commit if locked else ""):
                yield self._search(checkout, "**", source, name)
            return
        mirrors = [replacement["registry"]] if "registry" in replacement else []
        hosts = [urlsplit(url).hostname or "" for url in (*mirrors, source.url)]
        hosts += ["github.com"] if source == CRATES_IO else []
        downloads = []
        for kind, suffix in (("src", ""), ("cache", ".crate")):
            folders = self._list(self._files.cargo_home() / "registry" / kind, "*")
            folders = [each for each in folders if each.name.rpartition("-")[0] in hosts]
            downloads += self._versions(folders, suffix, source, name, locked, _COMPLETE)
        yield downloads
        yield self._versions([self.store_folder(source)], "", source, name, locked)

    def advice(self) -> str:
        """Return what to say of a package that is in none of the places."""
        return f"has not been downloaded; run `rs2cu fetch {shlex.quote(str(self._folder))}`"

    def store_folder(self, source: Source) -> Path:
        digest = hashlib.sha256(source.identity.encode()).hexdigest()[:16]
        readable = re.sub(r"[^\w-]", "_", source.identity.rpartition("/")[2])[:40]
        return self._files.store() / source.kind / f"{readable}-{digest}"

    def store_reference(self, source: Source) -> Path:
        """Return the file that holds the commit at which a git reference was last fetched."""
        return self.store_folder(source) / "refs" / (quote(source.reference, safe="") or "HEAD")

    def _list(self, folder: Path, pattern: str) -> list[Path]:
        if (folder, pattern) not in self._listings:
            self._listings[folder, pattern] = self._files.glob(folder, pattern)
        return self._listings[folder, pattern]

    def _search(self, root: Path, pattern: str, source: Source, name: str) -> list[Candidate]:
        """Find a package among manifests, trying the folders that are named after it first."""
        manifests = self._list(root, f"{pattern}/{MANIFEST}")
        named = re.compile(rf"{re.escape(name)}(-[0-9].*)?")
        likely = (path for path in manifests if named.fullmatch(path.parent.name))
        declaration = re.compile(rf"""name["']?\s*=\s*["']{re.escape(name)}["']""".encode())
        others = (path for path in manifests if declaration.search(_contents(path)))
        for paths in (likely, others):
            packages = {path: self._manifests.readable(path.parent, source) for path in paths}
            self._files.read.update(packages)
            if found := [each for each in packages.values() if each and each.name == name]:
                return [*map(Candidate.of, found)]
        return []

    def _versions(
        self,
        folders: list[Path],
        suffix: str,
        source: Source,
        name: str,
        locked: Locked | None,
        marker: str = MANIFEST,
    ) -> list[Candidate]:
        """Find each `NAME-VERSION` archive, or each such folder that `marker` shows is complete."""
        found = []
        for folder in folders:
            exact = [folder / f"{name}-{locked.version}{suffix}"] if locked else None
            for path in exact or self._list(folder, f"{name}-[0-9]*{suffix}"):
                with suppress(ValueError):
                    version = Version.parse(path.name.removesuffix(suffix)[len(name) + 1 :])
                    if self._files.is_file(path if suffix else path / marker):
                        self._files.read.update([] if suffix else [path / marker])
                        found.append(
                            Candidate(version, partial(self._load, path, source, name, locked))
                        )
        return found

    def _load(
        self, path: Path, source: Source, name: str, locked: Locked | None
    ) -> Package | Unavailable:
        try:
            if path.suffix == ".crate" and path not in self._unpacked:
                from rs2cu.transpiler.cargo.archives import read_crate

                checksum = locked.checksum if locked else ""
                files = read_crate(self._files.data(path), path.stem, checksum)
                self._unpacked[path] = disk.in_memory_folder(path.stem, files)
            package = self._manifests.package(self._unpacked.get(path, path), source)
        except CompileError as error:
            return Unavailable(name, error.message)
        return package or Unavailable(name, f"{path} holds no package")

    def _checkouts(self, source: Source, commit: str) -> Iterator[Path]:
        """Yield the checkouts of a commit, or else of the one that the reference last named."""
        kind, _, value = source.reference.partition("=")
        if not commit and kind == "rev" and re.fullmatch("[0-9a-f]{7,64}", value):
            commit = value
        git = self._files.cargo_home() / "git"
        repository = source.identity.rpartition("/")[2].lower()
        for folder in self._list(git / "checkouts", "*"):
            if folder.name.rpartition("-")[0].lower() == repository:
                wanted = commit or self._cargo_reference(git / "db" / folder.name, source)
                for checkout in self._commits(folder, wanted):
                    if self._files.optional_text(checkout / _COMPLETE) is not None:
                        yield checkout
        wanted = commit or self._files.optional_text(self.store_reference(source)) or ""
        yield from self._commits(self.store_folder(source), wanted)

    def _commits(self, folder: Path, commit: str) -> list[Path]:
        if not re.fullmatch("[0-9a-f]{7,64}", commit):
            return []
        paths = self._list(folder, f"{commit[:_SHORT_COMMIT]}*")
        return [path for path in paths if commit[: len(path.name)] == path.name[: len(commit)]]

    def _cargo_reference(self, database: Path, source: Source) -> str:
        """Read a branch or a tag from one of Cargo's bare clones, if it is of this repository."""
        fetched = self._files.optional_text(database / "FETCH_HEAD") or ""
        urls = (line.split()[-1] for line in fetched.splitlines() if line.strip())
        if not any(Source.git({"git": url}).identity == source.identity for url in urls):
            return ""
        kind, _, value = source.reference.partition("=")
        name = f"refs/remotes/origin/{'tags/' * (kind == 'tag')}{value or 'HEAD'}"
        return (self._files.optional_text(database / name) or "").strip()


def _contents(path: Path) -> bytes:
    data = disk.contents(path)
    return data if isinstance(data, bytes) else b""
