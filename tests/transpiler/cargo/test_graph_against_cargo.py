"""The crate graph of random workspaces equals the units that `cargo build --release` plans."""

import json
import os
import random
import subprocess

import pytest

from rs2cu.transpiler.base.options import Options
from rs2cu.transpiler.cargo.graph import CrateGraph
from rs2cu.transpiler.cargo.semver import Requirement, Version
from support.cargo import VENDORED, document, package
from support.resolving import write_tree

SEEDS = range(int(os.environ.get("RS2CU_CARGO_SEEDS", 24)))
VERSIONS = ("0.1.0", "0.1.4", "0.2.1", "1.0.0", "1.2.0", "1.3.0-rc.1")
# Requirements on one series always have a version in common, so that Cargo finds a solution.
REQUIREMENTS = ("0.1", "=0.1.0", "0.2", "1", "~1.0", ">=0.1, <1.1", "*", "<0.2", "1.*")
PLATFORMS = ("cfg(unix)", 'cfg(target_os = "cuda")', "nvptx64-nvidia-cuda", "cfg(not(windows))")
FEATURES = ("a", "b", "c")
REGISTRY = ("r0", "r-1", "r2", "r3")
MEMBERS = ("m0", "m1", "m2")


def some(rng, items, chance=0.35):
    return [item for item in items if rng.random() < chance]


def random_tables(rng, names, inherited=None):
    """Dependencies of every kind on these packages, and features that refer to them."""
    tables, plain, optional = {}, [], []
    for name in some(rng, names, 0.7):
        origin = (
            {"path": f"../{name}"} if name in MEMBERS else {"version": rng.choice(REQUIREMENTS)}
        )
        key = name
        if inherited and name in inherited and rng.random() < 0.6:
            origin = {"workspace": True}
        elif rng.random() < 0.2:
            key, origin["package"] = f"as-{name}", name
        for kind in rng.sample(["", "", "", "dev-", "build-", "target"], rng.randint(1, 2)):
            entry = {**origin, "features": some(rng, FEATURES, 0.25)}
            if rng.random() < 0.6:
                entry["default-features"] = rng.random() < 0.2
            home = tables
            if kind == "target":
                home, kind = (
                    tables.setdefault("target", {}).setdefault(rng.choice(PLATFORMS), {}),
                    "",
                )
            if kind != "dev-" and rng.random() < 0.4:
                entry["optional"] = True
            home.setdefault(f"{kind}dependencies", {}).setdefault(key, entry)
    for home in (tables, *tables.get("target", {}).values()):
        for kind in ("dependencies", "build-dependencies"):
            for key, entry in home.get(kind, {}).items():
                (optional if entry.get("optional") else plain).append(key)
    choices = [f"{key}/{rng.choice(FEATURES)}" for key in plain + optional]
    choices += [f"{key}?/{rng.choice(FEATURES)}" for key in optional]
    choices += [rng.choice([key, f"dep:{key}"]) for key in dict.fromkeys(optional)]
    features = {name: some(rng, [*choices, *FEATURES[:n]]) for n, name in enumerate(FEATURES)}
    return tables | {"features": features | {"default": some(rng, FEATURES)}}


def random_workspace(rng):
    files = {".cargo/config.toml": VENDORED}
    for index, name in enumerate(REGISTRY):
        for version in VERSIONS:
            folder = f"vendor/{name}-{version}"
            tables = random_tables(rng, REGISTRY[index + 1 :])
            header = {"edition": rng.choice(["2015", "2018", "2021"])}
            header |= {"rust-version": "1.88"} if version == "1.2.0" else {}
            lib = {"proc-macro": True} if name == "r2" and rng.random() < 0.3 else {}
            files |= package(folder, name, version, package=header, lib=lib, **tables)
            files[f"{folder}/.cargo-checksum.json"] = '{"files": {}, "package": null}'
    inherited = {
        name: {"version": rng.choice(REQUIREMENTS), "default-features": rng.random() < 0.5}
        | {"features": some(rng, FEATURES)}
        for name in some(rng, REGISTRY, 0.5)
    }
    for index, name in enumerate(MEMBERS):
        tables = random_tables(rng, [*MEMBERS[index + 1 :], *REGISTRY], inherited)
        lib = {"name": f"lib_{name}", "edition": "2018"} if rng.random() < 0.3 else {}
        header = {"edition": {"workspace": True}, "rust-version": "1.85"}
        files |= package(name, name, package=header, lib=lib, **tables)

    def checks():
        return {
            key: rng.random() < 0.5
            for key in some(rng, ["overflow-checks", "debug-assertions"], 0.5)
        }

    overrides = {spec: checks() for spec in some(rng, ["*", "m1", "r3"])}
    root = {
        "workspace": {"members": ["m?"], "dependencies": inherited, "package": {"edition": "2021"}}
        | ({"resolver": rng.choice("1223")} if rng.random() < 0.9 else {}),
        "profile": {"release": checks() | {"package": overrides}},
    }
    if rng.random() < 0.3:
        root["patch"] = {"crates-io": {"r3": {"path": "patched"}}}
        files |= package("patched", "r3", "0.2.0", **random_tables(rng, []))
    return files | {"Cargo.toml": document(root)}


def cargo_units(cargo, folder, features):
    command = [cargo, "build", "--offline", "--release", "--target", "nvptx64-nvidia-cuda"]
    command += ["-Zunstable-options", "--unit-graph"]
    if features is not None:
        command += ["--no-default-features", "--features", ",".join(features)]
    environment = os.environ | {"RUSTC_BOOTSTRAP": "1"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    units = json.loads(done.stdout)["units"]
    return {
        unit["target"]["src_path"]: (
            unit["features"],
            int(unit["target"]["edition"]),
            (unit["profile"]["overflow_checks"], unit["profile"]["debug_assertions"]),
            {
                edge["extern_crate_name"]: units[edge["index"]]["target"]["src_path"]
                for edge in unit["dependencies"]
                if units[edge["index"]]["platform"]
            },
        )
        for unit in units
        if unit["platform"]
    }


def our_units(folder, features):
    graph = CrateGraph(Options(features=features), True, lambda parent, dependency: True)
    nodes, units = graph.members(folder, ()), {}
    for node in nodes:
        found = {graph.extern_name(node, e): graph.follow(node, e) for e in graph.linked(node)}
        found = {name: each for name, each in found.items() if not is_proc_macro(each)}
        nodes += [each for each in found.values() if each not in nodes]
        units[str(node.target.file)] = (
            sorted(node.features),
            node.target.edition,
            (graph.profile(node).overflow_checks, graph.profile(node).debug_assertions),
            {name: str(each.target.file) for name, each in found.items()},
        )
    return units


def is_proc_macro(found):
    return "procedural" in getattr(found, "reason", "")


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_workspace(cargo, tmp_path, seed):
    rng = random.Random(seed)
    folder = write_tree(tmp_path, random_workspace(rng)).resolve() / "m0"
    features = rng.choice([None, tuple(some(rng, [*FEATURES, "default"], 0.5))])
    without_lock = our_units(folder, features)
    expected = cargo_units(cargo, folder, features)
    assert without_lock == expected
    newer = package("vendor/r3-1.9.0", "r3", "1.9.0", **random_tables(rng, []))
    write_tree(tmp_path, newer)
    assert (tmp_path / "Cargo.lock").exists() and our_units(folder, features) == expected


@pytest.mark.parametrize(
    ("requirement", "matching", "others"),
    [
        ("1.2", "1.2.0 1.9.9", "1.1.9 2.0.0 1.3.0-rc.1"),
        ("^0.2.3", "0.2.3 0.2.9+build", "0.2.2 0.3.0"),
        ("0.0.3", "0.0.3", "0.0.4"),
        ("0.0", "0.0.7", "0.1.0"),
        ("0", "0.9.0", "1.0.0"),
        ("~1.2.3", "1.2.9", "1.3.0 1.2.2"),
        ("~1", "1.9.0", "2.0.0"),
        ("1.2.*", "1.2.7", "1.3.0"),
        ("> 1.2, <= 2", "1.3.0 2.9.0", "1.2.9 3.0.0"),
        ("1.0.0-alpha.5", "1.0.0-alpha.10 1.0.0-beta 1.1.0", "1.0.0-alpha 1.1.0-beta"),
        ("*", "0.0.1", "1.0.0-rc.1"),
    ],
)
def test_requirements(requirement, matching, others):
    versions = f"{matching} {others}".split()
    matches = Requirement.parse(requirement).matches
    assert [each for each in versions if matches(Version.parse(each))] == matching.split()
