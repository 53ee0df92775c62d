"""The module tree, with a symbol table for each module and block.

A module's file is read when its table is first needed. Imports and macro calls are recorded here,
and resolved elsewhere. Errors are recorded too, and raised only when the faulty item is used.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rs2cu.errors import CompileError
from rs2cu.transpiler.base import disk
from rs2cu.transpiler.base.diagnostics import Diagnostic, ScriptNeeded, SourceError
from rs2cu.transpiler.expand.unroll import with_attribute_macros
from rs2cu.transpiler.resolve import defs
from rs2cu.transpiler.resolve.crates import Crates, Unit
from rs2cu.transpiler.resolve.defs import Def, MacroDef, Module, Namespace
from rs2cu.transpiler.resolve.textual_order import END, Position, TextualOrder
from rs2cu.transpiler.resolve.visibility import Visibility, visibility_of
from rs2cu.transpiler.syntax import ast
from rs2cu.transpiler.syntax.tokens import Token

_INNER_MACRO_USE = re.compile(rb"#!\s*\[[^\]]*\bmacro_use\b")


@dataclass(slots=True, eq=False)
class Import:
    node: ast.Use
    table: SymbolTable
    position: Position


@dataclass(slots=True, eq=False)
class Binding:
    """One declaration of a name.

    An import has no `ns`, because its target decides that. An item that failed to parse has no
    `target`.
    """

    item: ast.Item
    target: Def | Import | None
    ns: Namespace | None
    visibility: Visibility


@dataclass(slots=True, eq=False)
class ModuleFolders:
    """The folder in which `mod x;` looks, and the one to which `#[path]` is relative."""

    children: Path
    paths: Path


@dataclass(slots=True, eq=False)
class Invocation:
    """A macro call in item or statement position. `error` says why it was not expanded."""

    node: ast.MacroCall
    position: Position
    folders: ModuleFolders
    error: Exception | None = None


@dataclass(slots=True, eq=False)
class ModuleOrigin:
    """The `mod` item that declares a module. `file` is None if it is inline or has an `error`."""

    item: ast.Mod
    position: Position
    folders: ModuleFolders
    file: Path | None = None
    error: Diagnostic | None = None


@dataclass(slots=True, eq=False)
class SymbolTable:
    """The declarations of a module or a block.

    `place` is its position in its parent. `macros` holds the `macro_rules!` items and the
    `#[macro_use]` modules, `unnamed` the `as _` imports, and `calls` the macro calls that are not
    yet expanded.
    """

    module: Module
    unit: Unit
    place: Position | ast.Node
    attrs: list[ast.Attribute] = field(default_factory=list)
    errors: list[Diagnostic] = field(default_factory=list)
    defs: list[Def] = field(default_factory=list)
    names: dict[str, list[Binding]] = field(default_factory=dict)
    globs: list[Binding] = field(default_factory=list)
    unnamed: list[Binding] = field(default_factory=list)
    macro_crates: list[Import] = field(default_factory=list)
    macros: list[tuple[Position, MacroDef | Module]] = field(default_factory=list)
    calls: list[Invocation] = field(default_factory=list)
    failed_calls: list[Invocation] = field(default_factory=list)
    positions: TextualOrder = field(default_factory=TextualOrder)
    is_expanding: bool = False

    def children(self) -> list[Module]:
        return [child for child in self.defs if isinstance(child, Module)]


class ModuleTree:
    """Loads modules on demand. `loaded` lists their tables in order of creation."""

    def __init__(self, crates: Crates) -> None:
        self.crates = crates
        self.loaded: list[SymbolTable] = []
        self.origins: dict[Module, ModuleOrigin] = {}
        self._tables: dict[Module, SymbolTable] = {}
        self._located: set[Module] = set()

    def is_loaded(self, module: Module) -> bool:
        return module in self._tables

    def table(self, module: Module) -> SymbolTable:
        return self._tables.get(module) or self._load(module)

    def block(self, block: ast.Block, scope: Module) -> SymbolTable:
        module = Module("", scope.crate, scope, is_block=True)
        table = self._tables[module] = SymbolTable(module, self.crates.units[scope.crate], block)
        folder = Path(block.span.outermost().file.path).parent
        self.declare(table, block.stmts, (), ModuleFolders(folder, folder))
        return table

    def file_of(self, module: Module) -> Path | None:
        """Return the file that holds a module's items, without reading it. None means inline."""
        if module.parent is None:
            return self.crates.units[module.crate].file
        return None if module.is_block else self._locate(module).file

    def declare(
        self,
        table: SymbolTable,
        nodes: Sequence[ast.Node],
        prefix: Position,
        folders: ModuleFolders,
    ) -> None:
        """Declare items or statements. `prefix` is the position of the macro call that made
        them.
        """
        for index, node in enumerate(nodes):
            position = (*prefix, index)
            table.positions.add(node, position)
            match node:
                case (
                    ast.MacroItem(call=call, error=None)
                    | ast.ExprStmt(expr=ast.MacroExpr(call=call))
                    | ast.ItemStmt(item=ast.MacroItem(call=call))
                ):
                    table.calls.append(Invocation(call, position, folders))
                case ast.MacroItem(call=call, error=error):
                    table.failed_calls.append(Invocation(call, position, folders, error))
                case (ast.Item() as item) | ast.ItemStmt(item=item):
                    self._declare_item(table, item, position, folders)

    def _load(self, module: Module) -> SymbolTable:
        unit = self.crates.units[module.crate]
        table = self._tables[module] = SymbolTable(module, unit, END)
        self.loaded.append(table)
        items: list[ast.Item] = []
        if module.parent is None:
            folders = ModuleFolders(unit.file.parent, unit.file.parent)
            try:
                items = self._read(table, unit.file)
            except Diagnostic as error:
                # The host alone may use this crate.
                if not unit.is_third_party:
                    raise
                table.errors.append(error)
            for attribute in table.attrs:
                if attribute.name == "recursion_limit":
                    for limit in filter(str.isdecimal, self.strings(attribute, module)):
                        unit.recursion_limit = int(limit)
        else:
            origin = self._locate(module)
            table.place, folders = origin.position, origin.folders
            try:
                if origin.file is not None:
                    items = self._read(table, origin.file)
                elif origin.item.items is not None:
                    items = origin.item.items.get()
            except Diagnostic as error:
                origin.error = error
            except CompileError as error:
                origin.error = SourceError(error.message, origin.item.span)
            if origin.error is not None:
                if origin.file is not None:
                    origin.error.hidden_kernel = f"mod {module.name}"
                table.errors.append(origin.error)
        self.declare(table, items, (), folders)
        return table

    def _read(self, table: SymbolTable, path: Path) -> list[ast.Item]:
        file = self.crates.parse(path, table.module.crate)
        table.attrs = file.attrs
        table.errors += file.errors
        return file.items

    def _locate(self, module: Module) -> ModuleOrigin:
        """Find the module's file, and replace the origin's folders with the module's own."""
        origin = self.origins[module]
        if module not in self._located:
            self._located.add(module)
            try:
                origin.file, origin.folders = self._find_file(module, origin)
            except Diagnostic as error:
                origin.error = error
        return origin

    def _find_file(self, module: Module, origin: ModuleOrigin) -> tuple[Path | None, ModuleFolders]:
        item, outer = origin.item, origin.folders
        attribute = item.attribute("path")
        written = next(iter(self.strings(attribute, module)), None) if attribute else None
        folder = outer.children / item.name if written is None else outer.paths / written
        if item.items is not None:
            return None, ModuleFolders(folder, folder)
        if written is None:
            candidates = [outer.children / f"{item.name}.rs", folder / "mod.rs"]
        else:
            candidates = [folder]
        files = [file for file in candidates if disk.is_file(file)]
        if not files:
            wanted = " or ".join(map(str, candidates))
            message = f"file not found for module `{item.name}`"
            raise SourceError(message, item.span, help=f"create {wanted}")
        if len(files) > 1:
            message = f"file for module `{item.name}` found at both {files[0]} and {files[1]}"
            raise SourceError(message, item.span, help="delete or rename one of them")
        [file] = files
        ancestor = module.parent if written is not None else None
        while ancestor is not None:
            other = self.file_of(ancestor)
            if other is not None and disk.real(other) == disk.real(file):
                raise SourceError(f"circular modules: {file} contains itself", item.span)
            ancestor = ancestor.parent
        return file, ModuleFolders(folder if written is None else file.parent, file.parent)

    def strings(self, attribute: ast.Attribute, module: Module) -> list[str]:
        """Return the string literals in an attribute's arguments."""
        parser = self.crates.units[module.crate].expander.parser
        values = []
        for token in attribute.args:
            if (token.kind if isinstance(token, Token) else token.fragment) in ("literal", "expr"):
                match parser.expr([token], token.span):
                    case ast.Lit(kind="str", value=bytes(value)):
                        values.append(value.decode())
        return values

    def _has_inner_macro_use(self, module: Module) -> bool:
        """Whether the module's file has `#![macro_use]`. It is parsed only if it seems to."""
        file = None if module.crate.is_library else self._locate(module).file
        data = disk.contents(file) if file else None
        if not isinstance(data, bytes) or not _INNER_MACRO_USE.search(data):
            return False
        return any(attribute.name == "macro_use" for attribute in self.table(module).attrs)

    def _declare_item(
        self, table: SymbolTable, item: ast.Item, position: Position, folders: ModuleFolders
    ) -> None:
        module, name = table.module, item.name
        visibility = visibility_of(item, module)

        def bind(target: Def | Import | None, ns: Namespace | None) -> None:
            if name not in ("", "_"):
                table.names.setdefault(name, []).append(Binding(item, target, ns, visibility))

        def define(target: Def, ns: Namespace | None) -> None:
            table.defs.append(target)
            if ns is not None:
                bind(target, ns)

        if item.error is not None:
            table.errors.append(item.error)
            if isinstance(item, ast.Mod) and isinstance(item.error, ScriptNeeded):
                item.error.hidden_words += _words_in_module(folders.children / name)
            # A broken macro still shadows earlier ones. Expanding it raises its error.
            if not isinstance(item, ast.MacroRules):
                bind(None, _NAMESPACES.get(type(item)))
                return
        match item:
            case ast.Fn():
                define(defs.FnDef(name, module, with_attribute_macros(item)), "value")
            case ast.Const():
                define(defs.ConstDef(name, module, item), "value")
            case ast.Static():
                define(defs.StaticDef(name, module, item), "value")
            case ast.Alias():
                define(defs.AliasDef(name, module, item), "type")
            case ast.Trait():
                define(defs.TraitDef(name, module, item), "type")
            case ast.Impl():
                define(defs.ImplDef(name, module, item), None)
            case ast.Adt():
                adt = defs.AdtDef(name, module, item)
                for index, variant in enumerate(item.variants):
                    adt.variants.append(defs.VariantDef(variant.name, adt, index, variant))
                define(adt, "type")
                if item.kind == "struct" and item.variants[0].shape != "named":
                    bind(adt.variants[0], "value")
            case ast.Mod():
                child = Module(name, module.crate, module)
                self.origins[child] = ModuleOrigin(item, position, folders)
                define(child, "type")
                if item.attribute("macro_use") or self._has_inner_macro_use(child):
                    table.macros.append((position, child))
            case ast.MacroRules():
                macro = MacroDef(name, module, item)
                define(macro, None)
                table.macros.append((position, macro))
                if item.attribute("macro_export"):
                    table.unit.exported.setdefault(name, macro)
            case ast.Use():
                use = Import(item, table, position)
                if item.is_glob or name == "_":
                    group = table.globs if item.is_glob else table.unnamed
                    group.append(Binding(item, use, None, visibility))
                bind(use, "type" if item.is_crate else None)
                if item.is_crate and item.attribute("macro_use"):
                    table.macro_crates.append(use)


def _words_in_module(folder: Path) -> str:
    """Return the words in the files of a module whose `cfg` is unknown, which may hold impls."""
    files = [folder.with_suffix(".rs"), *disk.glob(folder, "**/*.rs")]
    code = b"\n".join(data for data in map(disk.contents, files) if isinstance(data, bytes))
    words = re.findall(r"\w+|[{$]", re.sub("//.*", "", code.decode(errors="replace")))
    return f" {' '.join(words)} "


_NAMESPACES: dict[type, Namespace] = {
    ast.Fn: "value",
    ast.Const: "value",
    ast.Static: "value",
    ast.Alias: "type",
    ast.Trait: "type",
    ast.Mod: "type",
}
