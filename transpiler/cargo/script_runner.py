"""The runner of build scripts, which is used only with `build_scripts=True`.

`cargo build` cannot run a script for us, because it would need the GPU's standard library and
would write in the user's tree. So Cargo compiles the script as the binary of a scratch package,
and the script is then run here with the environment that Cargo would give it for the target.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from rs2cu.errors import CompileError
from rs2cu.transpiler.base import disk
from rs2cu.transpiler.cargo.build_scripts import OUT_DIR, ScriptOutput, package_environment
from rs2cu.transpiler.cargo.config import toml_text
from rs2cu.transpiler.cargo.features import Build
from rs2cu.transpiler.cargo.files import Toml, variable_name
from rs2cu.transpiler.cargo.lockfile import LOCKFILE
from rs2cu.transpiler.cargo.packages import CRATES_IO, MANIFEST, Dependency, Package
from rs2cu.transpiler.cargo.platforms import Platform, Profile
from rs2cu.transpiler.cargo.semver import Version
from rs2cu.transpiler.cargo.workspace import Workspace

_ERROR_LINES = 20
_PER_PACKAGE = re.compile("CARGO_(FEATURE|CFG)_|DEP_")
_DIRECTIVE = re.compile(r"^cargo::?(rustc-cfg|rustc-env|error)=(.*?)\s*$", re.MULTILINE)

_RUSTC_FOR_PROBES = """#!/bin/sh
# Scripts probe the compiler by building for the target, whose library is rarely installed.
for word; do
    shift
    case $word in --target | --target=* | "$TARGET") ;; *) set -- "$@" "$word" ;; esac
done
exec {rustc} "$@"
"""


def run_script(
    workspace: Workspace,
    package: Package,
    features: Iterable[str],
    platform: Platform,
    profile: Profile,
) -> ScriptOutput:
    """Build and run a package's script with the user's Cargo, offline."""
    environment = package_environment(package) | workspace.config.environment()
    environment |= {f"CARGO_FEATURE_{variable_name(name)}": "1" for name in sorted(features)}
    values = defaultdict(list)
    for name, value in (*platform.settings, *(("feature", name) for name in features)):
        values[f"CARGO_CFG_{variable_name(name)}"].append(value or "")
    values.setdefault("CARGO_CFG_TARGET_ARCH", ["unknown"])  # Scripts unwrap it.
    environment |= {name: ",".join(sorted(values[name])) for name in sorted(values)}
    environment |= {"CARGO_CFG_DEBUG_ASSERTIONS": ""} if profile.debug_assertions else {}
    environment |= {"TARGET": platform.triple, "PROFILE": "release", "OPT_LEVEL": "3"}
    environment |= {"DEBUG": "false", "NUM_JOBS": "1", "CARGO_ENCODED_RUSTFLAGS": ""}
    result = disk.observe(
        _build_and_run,
        _scratch_manifest(workspace, package, sorted(features)),
        json.dumps(environment),
        str(workspace.folder),
        str(workspace.root / LOCKFILE),
        str(workspace.manifests.files.store().with_name("build-scripts")),
    )
    if isinstance(result, str):
        raise CompileError(f"the build script of `{package.name}` failed: {result}")
    return result


def _scratch_manifest(workspace: Workspace, package: Package, features: list[str]) -> str:
    """Write a package whose binary is the script, and whose dependencies are the script's."""
    assert package.build_script is not None
    enabled = Build(lambda _, each: _stub(each) if each.kind == "build" else None)
    enabled.add(package, features)
    tables: Toml = defaultdict(lambda: {"dependencies": {}})
    for dependency, stub in enabled.edges[package].items():
        assert isinstance(stub, Package)
        entry = _entry(workspace.with_registry(dependency))
        entry["features"] = sorted(enabled.features[stub])
        tables[dependency.platform or "cfg(all())"]["dependencies"][dependency.key] = entry
    patches: Toml = defaultdict(dict)
    for identity, patch in workspace.patches:
        url = identity if identity == CRATES_IO.identity else f"https://{identity}"
        patches[url][patch.key] = _entry(patch)
    script = package.build_script
    manifest = {
        "package": {"name": package.name, "version": str(package.version), "build": False}
        | {"edition": str(script.edition)}
        | dict.fromkeys(("autolib", "autobins", "autoexamples", "autotests", "autobenches"), False),
        "bin": [{"name": "build-script", "path": str(script.file)}],
        "features": {name: [] for name in (*package.features, *features)}
        | {"default": [name for name in features if name != "default"]},
        "target": tables,
        "patch": patches,
        "workspace": {},
    }
    return toml_text(manifest)


def _stub(dependency: Dependency) -> Package:
    """Make a package that only collects the features that are requested of it."""
    return Package(dependency.name, Version.parse("0.0.0"), dependency.source, {}, [])


def _entry(dependency: Dependency) -> Toml:
    entry: Toml = {"package": dependency.name, "default-features": dependency.uses_defaults}
    source = dependency.source
    if dependency.folder is not None:
        return entry | {"path": str(dependency.folder)}
    if source.kind == "git":
        kind, _, value = source.reference.partition("=")
        return entry | {"git": source.url} | ({kind: value} if kind else {})
    entry["version"] = dependency.requirement.text or "*"
    return entry if source == CRATES_IO else entry | {"registry-index": source.url}


def _build_and_run(
    manifest: str, variables: str, start: str, lockfile: str, builds: str
) -> ScriptOutput | str:
    """Return a script's output, or why there is none. Cargo reads its configuration at `start`."""
    cargo, rustc = shutil.which("cargo"), shutil.which(os.environ.get("RUSTC", "rustc"))
    if cargo is None or rustc is None:
        return "`cargo` and `rustc` must be on the PATH"
    # When another build script has started rs2cu, the process holds that package's settings.
    inherited = {name: value for name, value in os.environ.items() if not _PER_PACKAGE.match(name)}
    environment = inherited | json.loads(variables)
    package = Path(environment["CARGO_MANIFEST_DIR"])
    scratch = Path(builds, hashlib.sha256(manifest.encode()).hexdigest()[:16])
    try:
        _prepare(scratch, manifest, package, Path(lockfile))
        command = [cargo, "build", "--offline", "--quiet", "--manifest-path", scratch / MANIFEST]
        host = _output([rustc, "-vV"], start).partition("host: ")[2].split()[0]
        _output([*command, "--target", host, "--target-dir", scratch / "target"], start)
        with tempfile.TemporaryDirectory(prefix="rs2cu-") as temporary:
            out, shim = Path(temporary, "out"), Path(temporary, "rustc")
            out.mkdir()
            shim.write_text(_RUSTC_FOR_PROBES.format(rustc=shlex.quote(rustc)), encoding="utf-8")
            shim.chmod(0o700)
            environment |= {"OUT_DIR": str(out), "RUSTC": str(shim), "CARGO": cargo, "HOST": host}
            binary = scratch / "target" / host / "debug" / "build-script"
            return _collect(_output([binary], package, environment), out)
    except (OSError, CompileError) as error:
        return str(error)


def _prepare(scratch: Path, manifest: str, package: Path, lockfile: Path) -> None:
    """Link the package's files in, since a script may include them by `CARGO_MANIFEST_DIR`."""
    scratch.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=scratch.parent) as temporary:
        staged = Path(temporary)
        (staged / MANIFEST).write_text(manifest, encoding="utf-8")
        if lockfile.is_file():
            shutil.copyfile(lockfile, staged / LOCKFILE)
        for entry in package.iterdir():
            if entry.name not in (MANIFEST, LOCKFILE, "target"):
                (staged / entry.name).symlink_to(entry)
        scratch.mkdir(exist_ok=True)
        for entry in list(staged.iterdir()):
            if entry.name == LOCKFILE or not os.path.lexists(scratch / entry.name):
                entry.replace(scratch / entry.name)


def _output(command: list[Any], folder: str | Path, environment: Any = None) -> str:
    done = subprocess.run(
        command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True
    )
    if done.returncode:
        lines = done.stderr.decode(errors="replace").strip().splitlines()[-_ERROR_LINES:]
        raise CompileError("\n".join([f"exit status {done.returncode}", *lines]))
    return done.stdout.decode(errors="replace")


def _collect(printed: str, out: Path) -> ScriptOutput:
    output = ScriptOutput(cfg=[], environment={}, files={})
    for kind, text in _DIRECTIVE.findall(printed.replace(str(out), OUT_DIR)):
        if kind == "error":
            raise CompileError(text)
        if kind == "rustc-cfg":
            output["cfg"].append(text)
        else:
            name, _, value = text.partition("=")
            output["environment"][name] = value
    for path in sorted(out.rglob("*")):
        if path.is_file() and path.suffix not in (".o", ".a", ".ll", ".rlib", ".rmeta"):
            data = path.read_bytes().replace(os.fsencode(out), OUT_DIR.encode())
            output["files"][path.relative_to(out).as_posix()] = data
    return output
