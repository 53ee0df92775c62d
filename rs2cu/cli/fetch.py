"""`rs2cu fetch`: download the crates that a package depends on. It needs no Cargo."""

from __future__ import annotations

import sys
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rs2cu.cli.terminal import with_progress
from rs2cu.errors import CompileError
from rs2cu.fetch.plan import Plan
from rs2cu.fetch.registry import Release

_CONNECTIONS = 4


def run(arguments: Namespace) -> int:
    plan = Plan(Path(arguments.path), _report)

    def download(release: Release) -> str:
        try:
            plan.download(release)
        except CompileError as error:
            return error.message
        return ""

    errors, count = list(plan.errors), 0
    pool = ThreadPoolExecutor(_CONNECTIONS)
    try:
        results = with_progress(pool.map(download, plan.missing), len(plan.missing))
        for release, error in zip(plan.missing, results, strict=True):
            if error:
                errors.append(error)
            else:
                count += 1
                _report(f"Downloaded {release.package.name} {release.package.version}")
    finally:
        pool.shutdown(cancel_futures=True)
    for error in dict.fromkeys(errors):
        _report(f"error: {error}")
    print(
        f"{count + len(plan.present)} crates are ready" + f", {len(errors)} failed" * bool(errors)
    )
    return int(bool(errors))


def _report(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
