"""A project: a workspace, with the versions, the platform and the build scripts of its build."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from rs2cu.errors import CompileError
from rs2cu.transpiler.base import disk
from rs2cu.transpiler.base.options import Options
from rs2cu.transpiler.cargo import build_scripts
from rs2cu.transpiler.cargo.build_scripts import OUT_DIR, ScriptOutput
from rs2cu.transpiler.cargo.fixups import fixup
from rs2cu.transpiler.cargo.manifest import Manifests
from rs2cu.transpiler.cargo.packages import PATH, Package, Target
from rs2cu.transpiler.cargo.platforms import Platform, Profile, parse_setting
from rs2cu.transpiler.cargo.sources import Sources
from rs2cu.transpiler.cargo.versions import IsNeeded, Versions
from rs2cu.transpiler.cargo.workspace import Workspace
from rs2cu.transpiler.expand.cfg import Cfg, UnrunScript


class Project:
    def __init__(
        self,
        manifests: Manifests,
        folder: Path,
        options: Options,
        device: bool,
        is_needed: IsNeeded,
    ) -> None:
        self.workspace = Workspace(manifests, folder)
        self.versions = Versions(self.workspace, Sources(self.workspace), is_needed)
        flags = self.workspace.config.cfg(Platform.of(device, options.cfg))
        self.platform = Platform.of(device, [*options.cfg, *flags])
        self.script_outputs: dict[str, ScriptOutput] = {}
        """The output of each script that has run, by its package's folder, target and features."""
        self._options = options

    def platform_of(self, package: Package) -> Platform:
        return self.platform if package.source is PATH else self.platform.portable()

    def cfg(
        self, package: Package, target: Target, features: frozenset[str], profile: Profile
    ) -> Cfg:
        """Return what the platform, Cargo and the build script give to a crate."""
        settings = self.platform_of(package).settings
        environment = self.workspace.config.environment()
        environment |= build_scripts.package_environment(package)
        environment["CARGO_CRATE_NAME"] = target.name
        output = self._script_output(package, features, profile)
        if not isinstance(output, dict):
            return Cfg(settings, environment, output)
        given = {name for name, _ in settings if not name.startswith("target_")}
        scripted = [each for each in map(parse_setting, output["cfg"]) if each[0] not in given]
        folder = str(disk.in_memory_folder(f"{package.name}-out", output["files"], OUT_DIR))
        for name, value in {**output["environment"], "OUT_DIR": OUT_DIR}.items():
            environment[name] = value.replace(OUT_DIR, folder)
        return Cfg([*settings, *scripted], environment)

    def _script_output(
        self, package: Package, features: frozenset[str], profile: Profile
    ) -> ScriptOutput | UnrunScript | None:
        if package.build_script is None:
            return None
        may_run, sent = self._options.build_scripts, self._options.relocation
        is_user, platform = package.source is PATH, self.platform_of(package)
        if not (may_run and is_user) and (known := fixup(package, features)):
            return known
        folder = self.workspace.manifests.files.original(package.folder)
        key = " ".join([str(folder), platform.triple, *sorted(features)])
        unrun = build_scripts.unrun_script(self.workspace.manifests, package)
        if key not in self.script_outputs and sent and key in sent.script_outputs:
            self.script_outputs[key] = sent.script_outputs[key]
        elif key not in self.script_outputs and may_run:
            from rs2cu.transpiler.cargo.script_runner import run_script

            try:
                output = run_script(self.workspace, package, features, platform, profile)
            except CompileError as error:
                # A third-party crate may be one that only the host uses.
                if is_user:
                    raise
                return replace(unrun, reason=error.message, help="")
            self.script_outputs[key] = output
        return self.script_outputs.get(key, unrun)
