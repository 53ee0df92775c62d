"""The examples of the README and the manual work as they are written.

A page's Python blocks run in order, in one namespace. A `"NAME.rs"` that does not exist stands for
the Rust block before it.
"""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest

import rs2cu
from rs2cu.cli import main

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
KERNEL_MARK = re.compile(r"kernel[\](\"]|entry[\](]|GridPos|RingContext|thread_idx_x")


def blocks(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    for name in ("fixtures", "examples"):
        (tmp_path / name).symlink_to(ROOT / name)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.filterwarnings("ignore:.*CPU")
@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p)], ids=lambda page: page.stem)
def test_examples_run(page, scratch):
    names, rust, cuda = {"np": np, "rs2cu": rs2cu}, "", ""
    for language, code in blocks(page):
        if language == "rust":
            rust = code
            if KERNEL_MARK.search(code):
                cuda = rs2cu.transpile_source(code).cuda
                assert "__global__" in cuda
        elif language == "cuda" and "__global__" in code:
            assert re.sub(r'"\w+\.rs:', '"<source>:', code) in cuda
        elif language == "python":
            for name in re.findall(r'"(\w+\.rs)"', code):
                if not (scratch / name).exists():
                    (scratch / name).write_text(rust, encoding="utf-8")
            run_python(code, names)
        elif language == "sh":
            for line in code.replace("\\\n", "").splitlines():
                if line.startswith("rs2cu "):
                    assert main(shlex.split(line, comments=True)[1:]) == 0, line


def run_python(code, names):
    for package in re.findall(r"^(?:import|from) (torch|jax|dask|cupy)\b", code, re.MULTILINE):
        pytest.importorskip(package)
    exec(code, names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", BLOCK.sub("", page.read_text(encoding="utf-8")))
    assert [link for link in links if not (page.parent / link).exists()] == []
