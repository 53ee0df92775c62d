"""Fallback lookups, for names in the user's code that Rust's rules do not resolve.

They try the items of the extra sources, the types registered with the `TypeMapper`, and the library
modules that a dialect adds, in that order. A crate-wide scope then searches its whole crate. There
is no fallback for a name that is refused, is ambiguous or fails to parse.
"""

from __future__ import annotations

from pathlib import Path

from rs2cu.transpiler.base.diagnostics import Note, SourceError
from rs2cu.transpiler.resolve.crate_search import search_crate
from rs2cu.transpiler.resolve.defs import Def, MacroDef, Module, Namespace, RegisteredDef
from rs2cu.transpiler.resolve.failures import Failure, Invalid, NotAMember, Refusal, root_cause
from rs2cu.transpiler.resolve.lookup import NameLookup, descendants
from rs2cu.transpiler.resolve.modules import Import, SymbolTable
from rs2cu.transpiler.resolve.visibility import ancestors
from rs2cu.transpiler.syntax import ast
from rs2cu.typemap.mapper import TypeMapper


class Fallbacks:
    def __init__(self, names: NameLookup) -> None:
        self.extra_sources: list[Module] = []
        self.mapper: TypeMapper | None = None
        self.modules: list[Module] = []
        self.crate_wide_scopes: set[Module] = set()
        self._names = names
        self._registered: dict[str, RegisteredDef] = {}

    def for_name(self, ident: ast.Ident, scope: Module, ns: Namespace) -> Def | None:
        if scope.crate.is_library:
            return None
        found = self._from_user([ident], ns) or self._from_library(ident, ns)
        if found is None and self.searches_crate(scope):
            return search_crate(self._names, ident, scope, ns)
        return found

    def searches_crate(self, scope: Module) -> bool:
        return bool(self.crate_wide_scopes) and not self.crate_wide_scopes.isdisjoint(
            ancestors(scope)
        )

    def for_import(self, use: Import, ns: Namespace, failure: Failure) -> Def | None:
        if use.table.module.crate.is_library or isinstance(root_cause(failure), Refusal | Invalid):
            return None
        idents = [segment.ident for segment in use.node.path.segments]
        return self._from_user(idents, ns) or self._from_library(idents[-1], ns)

    def for_path(
        self, path: ast.Path, scope: Module, ns: Namespace, failure: Failure
    ) -> tuple[Def, int] | None:
        """Resolve `sim::Particle::new` to `Particle`, if the lookup failed at or before it."""
        cause = root_cause(failure)
        if scope.crate.is_library or isinstance(cause, Refusal | Invalid):
            return None
        idents = [segment.ident for segment in path.segments]
        if failure.ident not in idents:
            return None
        in_library = (
            isinstance(cause, NotAMember)
            and isinstance(cause.container, Module)
            and cause.container.crate.is_library
        )
        for count in range(max(2, idents.index(failure.ident) + 1), len(idents) + 1):
            wanted = ns if count == len(idents) else "type"
            if in_library:
                found = self.registered(idents[:count]) if wanted == "type" else None
            else:
                found = self._from_user(idents[:count], wanted)
            if found is not None and not isinstance(found, Module):
                variant = found.variant(idents[count].name) if count < len(idents) else None
                return (variant, count + 1) if variant else (found, count)
            # A segment after a type's name is an associated item, so stop looking.
            if idents[count - 1].name[:1].isupper():
                break
        return None

    def tables(self) -> list[SymbolTable]:
        """Return the symbol table of every module of the extra sources."""
        return descendants(self._names, self.extra_sources)

    def _from_user(self, idents: list[ast.Ident], ns: Namespace) -> Def | None:
        if len(idents) > 1 and idents[-2].name[:1].isupper():
            owner = self._from_sources(idents[:-1], "type")
            return owner.variant(idents[-1].name) if owner and ns != "macro" else None
        found = self._from_sources(idents, ns)
        return found or (self.registered(idents) if ns == "type" else None)

    def _from_sources(self, idents: list[ast.Ident], ns: Namespace) -> Def | None:
        ident = idents[-1]
        found: list[tuple[Def, ast.Item, Module]] = []
        for table in self.tables():
            if ns == "macro":
                macros = [d for d in table.defs if isinstance(d, MacroDef) and d.name == ident.name]
                found += [(macro, macro.node, table.module) for macro in macros[-1:]]
            for binding in table.names.get(ident.name, ()):
                if binding.item.error is not None and binding.ns in (ns, None):
                    raise Invalid(ident, binding.item.error)
                if binding.ns == ns and isinstance(binding.target, Def):
                    found.append((binding.target, binding.item, table.module))
        if len(found) > 1 and len(idents) > 1:
            found = [entry for entry in found if entry[2].name == idents[-2].name] or found
        if len(found) > 1:
            notes = [Note("it could be this one", item.span) for _, item, _ in found]
            files = ", ".join(dict.fromkeys(Path(item.span.file.path).name for _, item, _ in found))
            message = f"`{ident.name}` is defined more than once in the extra sources ({files})"
            raise Invalid(ident, SourceError(message, ident.span, notes=notes))
        return found[0][0] if found else None

    def registered(self, idents: list[ast.Ident]) -> Def | None:
        if self.mapper is None:
            return None
        for name in ("::".join(ident.name for ident in idents), idents[-1].name):
            type = self.mapper.registered(name)
            if type is not None:
                return self._registered.setdefault(name, RegisteredDef(idents[-1].name, type))
        return None

    def _from_library(self, ident: ast.Ident, ns: Namespace) -> Def | None:
        for module in self.modules:
            if found := self._names.member(module, ident, ns, None):
                return found
        return None
