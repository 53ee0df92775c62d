"""Files in any shape become UTF-8 text with LF line ends, or a message that says why not."""

import pytest

from rs2cu.errors import CompileError
from rs2cu.transpiler.base.reading import read_source, source_from_text


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"\xef\xbb\xbffn f() {}\r\n// \xc3\xa9\r\n", b"fn f() {}\n// \xc3\xa9\n"),
        (b"#!/usr/bin/env rust-script\nfn f() {}", b"\nfn f() {}"),
        (b"#![no_std]\n", b"#![no_std]\n"),
        (b"#! /* why */\n[no_std]", b"#! /* why */\n[no_std]"),
        (b'const S: &str = "\0";', b'const S: &str = "\0";'),
        (b"", b""),
    ],
)
def test_text_is_normalised(tmp_path, data, expected):
    path = tmp_path / "k.rs"
    path.write_bytes(data)
    assert read_source(path).data == expected
    assert source_from_text(data.decode()).data == expected


@pytest.mark.parametrize(
    ("data", "cause", "line"),
    [
        ("fn f() {}".encode("utf-16"), "UTF-16", 1),
        ("fn f() {}".encode("utf-16-le"), "UTF-16", 1),
        ("fn f() {}".encode("utf-16-be"), "UTF-16", 1),
        ("fn f() {}".encode("utf-32"), "UTF-32", 1),
        ("fn f() {}\n// café".encode("latin-1"), "Latin-1", 2),
        (b"\x7fELF\x02\x01\x01\0\0\0\xff\xfe", "binary", 1),
        (bytes(64), "binary", 1),
    ],
)
def test_other_encodings_are_named(tmp_path, data, cause, line):
    path = tmp_path / "k.rs"
    path.write_bytes(data)
    with pytest.raises(CompileError, match=cause) as caught:
        read_source(path)
    assert str(path) in str(caught.value)
    assert (caught.value.path, caught.value.line) == (str(path), line)


@pytest.mark.parametrize("name", ["missing.rs", ".", "a\0b"])
def test_unreadable_paths_are_named(tmp_path, name):
    with pytest.raises(CompileError, match="cannot read") as caught:
        read_source(tmp_path / name)
    assert caught.value.path == str(tmp_path / name)


def test_a_lone_surrogate_is_not_text():
    with pytest.raises(CompileError, match="UTF-8"):
        source_from_text("// \udc80")
