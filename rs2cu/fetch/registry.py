"""A client of a registry's sparse index, by the protocol in the Cargo Book."""

from __future__ import annotations

import http.client
import json
import re
import time
import urllib.error
import urllib.request
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from rs2cu.errors import CompileError
from rs2cu.transpiler.cargo.packages import Dependency, Package, Source
from rs2cu.transpiler.cargo.semver import Requirement, Version
from rs2cu.version import __version__

MAX_DOWNLOAD_BYTES = 128 << 20
RETRY_DELAYS = (0.5, 2.0, 5.0)
_TIMEOUT_SECONDS = 30
_NOT_FOUND = (404, 410, 451)
_NEWEST_SCHEMA = 2


@dataclass(frozen=True, slots=True)
class Release:
    """One line of the index. Its package has features and dependencies, but no files."""

    package: Package
    checksum: str
    is_yanked: bool


class Registry:
    """The index at `url`, which serves the packages of `source` or mirrors them."""

    def __init__(self, source: Source, url: str) -> None:
        if not url.startswith("sparse+"):
            raise CompileError(f"{url} is a git index; rs2cu needs its `sparse+` address")
        self._source = source
        self._url = url.removeprefix("sparse+").rstrip("/")
        self._releases: dict[str, list[Release]] = {}

    def releases(self, name: str) -> list[Release]:
        """List a package's versions, leaving out lines that cannot be read, as Cargo does."""
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,100}", name):
            raise CompileError(f"`{name}` is not the name of a package")
        if name not in self._releases:
            text = _get(f"{self._url}/{_prefix(name.lower())}/{name.lower()}")
            self._releases[name] = []
            for line in (text or b"").splitlines():
                with suppress(ValueError, TypeError, KeyError, AttributeError, RecursionError):
                    entry = json.loads(line)
                    if entry["name"] == name and entry.get("v", 1) <= _NEWEST_SCHEMA:
                        self._releases[name].append(self._release(entry))
        return self._releases[name]

    def _release(self, entry: dict[str, Any]) -> Release:
        dependencies = [
            Dependency(
                each["name"],
                each.get("package") or each["name"],
                Source.registry(each["registry"]) if each.get("registry") else self._source,
                Requirement.parse(each["req"]),
                features=list(each.get("features", [])),
                uses_defaults=each.get("default_features", True),
                is_optional=each.get("optional", False),
                kind=each.get("kind") or "normal",
                platform=each.get("target") or "",
            )
            for each in entry.get("deps", [])
        ]
        features = entry.get("features", {}) | (entry.get("features2") or {})
        version = Version.parse(entry["vers"])
        package = Package(entry["name"], version, self._source, features, dependencies)
        package.metadata["rust-version"] = entry.get("rust_version") or ""
        if not re.fullmatch("[0-9a-f]{64}", entry["cksum"]):
            raise ValueError("not a SHA-256 checksum")
        return Release(package, entry["cksum"], bool(entry.get("yanked")))

    @cached_property
    def _download_template(self) -> str:
        try:
            template: str = json.loads(_get(f"{self._url}/config.json") or b"")["dl"]
            return template if "{" in template else template + "/{crate}/{version}/download"
        except (ValueError, TypeError, KeyError):
            raise CompileError(f"{self._url} has no valid config.json") from None

    def download(self, release: Release) -> bytes:
        name, url = release.package.name, self._download_template
        markers = {"crate": name, "version": str(release.package.version)}
        markers |= {"prefix": _prefix(name), "lowerprefix": _prefix(name.lower())}
        for marker, value in (markers | {"sha256-checksum": release.checksum}).items():
            url = url.replace(f"{{{marker}}}", value)
        if (data := _get(url)) is None:
            raise CompileError(f"cannot download {url}: it was not found")
        return data


def _prefix(name: str) -> str:
    if len(name) > 3:
        return f"{name[:2]}/{name[2:4]}"
    return f"3/{name[0]}" if len(name) == 3 else str(len(name))


def _get(url: str) -> bytes | None:
    """Return a resource, or None if there is none. A failure that may be transient is retried."""
    if not url.startswith(("http://", "https://")):
        raise CompileError(f"cannot download {url}: only HTTP and HTTPS are supported")
    for delay in (*RETRY_DELAYS, None):
        try:
            return _request(url)
        except urllib.error.HTTPError as error:
            error.close()
            if error.code in _NOT_FOUND:
                return None
            reason, is_transient = (
                f"HTTP status {error.code}",
                error.code >= 500 or error.code == 429,
            )
        except (OSError, http.client.HTTPException, ValueError) as error:
            reason = str(getattr(error, "reason", error))
            is_transient = not isinstance(error, ValueError | http.client.InvalidURL)
        if delay is None or not is_transient:
            break
        time.sleep(delay)
    raise CompileError(f"cannot download {url}: {reason}")


def _request(url: str) -> bytes:
    request = urllib.request.Request(url, headers={"User-Agent": f"rs2cu/{__version__}"})
    with urllib.request.urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
        data: bytes = response.read(MAX_DOWNLOAD_BYTES + 1)
        if len(data) > MAX_DOWNLOAD_BYTES:
            raise ValueError(f"it is over the limit of {MAX_DOWNLOAD_BYTES:,} bytes")
        if response.length:
            raise ConnectionError("the connection closed early")
        return data
