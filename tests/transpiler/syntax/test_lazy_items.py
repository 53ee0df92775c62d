"""The library reads the same, whether its functions are parsed at once or on first use."""

from dataclasses import fields, is_dataclass

from rs2cu.transpiler.base.reading import read_source
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.resolve.library import LIBRARY_FOLDER, shared_library
from rs2cu.transpiler.syntax import ast
from rs2cu.transpiler.syntax.lazy_items import LazyAlias, LazyFn


def both_ways(path):
    parser = shared_library(LIBRARY_FOLDER, True).expander.parser
    return [parser.file(read_source(path, is_library=each)).items for each in (True, False)]


def nested(items):
    for item in items:
        yield item
        if isinstance(item, ast.Impl | ast.Trait):
            yield from nested(item.members.get())
        elif isinstance(item, ast.Mod) and item.items is not None:
            yield from nested(item.items.get())


def plain(value):
    """A span within an item may take in the whole of a `>>` or a `&&`, so it is left out."""
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if isinstance(value, Span | ast.Lazy):
        return type(value)
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    return value


def outline(item):
    return item.name, item.span.start, item.span.end, item.visibility, len(item.attrs), item.error


def test_every_library_item_starts_and_ends_where_a_full_parse_says():
    skimmed = 0
    for path in sorted(LIBRARY_FOLDER.rglob("*.rs")):
        quick, full = ([*nested(items)] for items in both_ways(path))
        assert [*map(outline, quick)] == [*map(outline, full)], path
        skimmed += sum(isinstance(item, LazyFn) for item in quick)
    assert skimmed > 1000


def test_the_rest_of_an_item_is_filled_in():
    for name in ("option.rs", "macros.rs", "builtin.rs"):
        quick, full = ([*nested(items)] for items in both_ways(LIBRARY_FOLDER / "core" / name))
        assert plain(quick) == plain(full)


def test_the_plain_aliases_of_a_large_file_are_converted_on_first_use(tmp_path):
    aliases = "/// Two.\npub type A = B<C<D>,\n    E>;\npub type F = [u8; { 2 }];\n//"
    found = []
    for padding in (50_000, 0):
        (tmp_path / "a.rs").write_text(aliases + " " * padding)
        found.append(both_ways(tmp_path / "a.rs")[1])
    assert [type(item) for item in found[0]] == [LazyAlias, ast.Alias]
    assert plain(found[0]) == plain(found[1])
