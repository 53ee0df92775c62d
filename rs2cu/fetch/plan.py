"""What a workspace lacks: versions are selected as in a build, with the index as a last place."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path

from rs2cu.errors import CompileError
from rs2cu.fetch import git, store
from rs2cu.fetch.registry import Registry, Release
from rs2cu.transpiler.base import disk
from rs2cu.transpiler.cargo.archives import read_crate
from rs2cu.transpiler.cargo.files import Files
from rs2cu.transpiler.cargo.lockfile import Locked
from rs2cu.transpiler.cargo.manifest import Manifests
from rs2cu.transpiler.cargo.packages import (
    MANIFEST,
    Dependency,
    Package,
    Source,
    Unavailable,
    crate_name,
)
from rs2cu.transpiler.cargo.platforms import Platform
from rs2cu.transpiler.cargo.sources import Candidate, Sources
from rs2cu.transpiler.cargo.versions import Versions
from rs2cu.transpiler.cargo.workspace import Workspace
from rs2cu.transpiler.resolve.library import LIBRARY_FOLDER, shared_library


class Plan(Sources):
    """The packages that are still to be downloaded, and the errors met in finding them.

    A git repository is fetched while the plan is made, because only its manifests say what it
    depends on. `report` is told of each.
    """

    def __init__(self, path: Path, report: Callable[[str], None]) -> None:
        folders = (disk.real(path), *disk.real(path).parents)
        folder = next((each for each in folders if disk.is_file(each / MANIFEST)), None)
        if folder is None or not path.exists():
            raise CompileError(f"{path} is not in a Cargo package or workspace", path=str(path))
        manifests = Manifests(Files())
        manifests.package(folder)
        self._workspace = Workspace(manifests, folder)
        super().__init__(self._workspace)
        self._report = report
        self._registries: dict[Source, Registry] = {}
        self._releases: dict[Package, Release] = {}
        self._failures: dict[object, CompileError] = {}
        self._cloned: set[tuple[Source, str]] = set()
        build = Versions(self._workspace, self, self._is_needed).solution
        found = [each for edges in build.edges.values() for each in edges.values()]
        self.errors = [*{each.reason: None for each in found if isinstance(each, Unavailable)}]
        self.missing = [self._releases[each] for each in build.features if each in self._releases]
        self.present = [p for p in build.features if p.source.kind != "path" and p.folder.name]

    def _is_needed(self, parent: Package, dependency: Dependency) -> bool:
        """Leave out the dialects' crates, and what cannot affect a build of the kernels."""
        if shared_library(LIBRARY_FOLDER, True).is_dialect(crate_name(dependency.name)):
            return False
        applies = any(Platform.of(each).applies(dependency.platform) for each in (True, False))
        return self._workspace.resolver == 1 or (applies and dependency.kind != "build")

    def places(self, source: Source, name: str, locked: Locked | None) -> Iterator[list[Candidate]]:
        yield from super().places(source, name, locked)
        key = source, locked.commit if locked else ""
        if source.kind == "git" and key not in self._cloned:
            self._once(key, lambda: self._clone(*key))
            self._cloned.add(key)
            yield from super().places(source, name, locked)
        elif source.kind == "registry":
            self._once(source, lambda: self._registry(source).releases(name))
            yield self._from_index(source, name, locked)

    def advice(self) -> str:
        return "was not found in its source"

    def _once(self, key: object, work: Callable[[], object]) -> None:
        """Do not wait again for a server that has already failed."""
        try:
            if key not in self._failures:
                work()
                return
        except CompileError as error:
            self._failures[key] = error
        raise self._failures[key]

    def _registry(self, source: Source) -> Registry:
        if source not in self._registries:
            url = self._workspace.config.replacement(source).get("registry", source.url)
            self._registries[source] = Registry(source, url)
        return self._registries[source]

    def _from_index(self, source: Source, name: str, locked: Locked | None) -> list[Candidate]:
        """A yanked version is taken only if it is locked."""
        releases = self._registry(source).releases(name)
        releases = (
            [r for r in releases if r.package.version == locked.version]
            if locked
            else [release for release in releases if not release.is_yanked]
        )
        for release in releases:
            if locked and locked.checksum not in ("", release.checksum):
                message = f"the checksum of {name} {locked.version} is not the one in Cargo.lock"
                raise CompileError(message)
            self._releases[release.package] = release
        return [Candidate.of(release.package) for release in releases]

    def _clone(self, source: Source, commit: str) -> None:
        url = self._workspace.config.replacement(source).get("git", source.url)
        self._report(f"Fetching {url}")
        fetched, files = git.checkout(url, f"rev={commit}" if commit else source.reference)
        store.install(self.store_folder(source) / fetched, files)
        if not commit:
            store.write_text(self.store_reference(source), fetched)
        self._listings.clear()

    def download(self, release: Release) -> None:
        package = release.package
        stem = f"{package.name}-{package.version}"
        files = read_crate(self._registry(package.source).download(release), stem, release.checksum)
        if MANIFEST not in files:
            raise CompileError(f"the archive of {stem} has no {MANIFEST}")
        store.install(self.store_folder(package.source) / stem, files)
