"""The impls that come from other crates' derives, made when their trait is first queried.

The derives of `bytemuck` and `zerocopy` are built in. Any other is taken to implement the trait of
its own name, with members that are refused. So a bound such as `T: Serialize` holds, and only a
kernel that calls into the impl fails.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress

from rs2cu.transpiler.base.diagnostics import Diagnostic
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.expand.derive import Derive, derive_paths, generated_span, is_core_derive
from rs2cu.transpiler.expand.derive_bytes import IMPLIED, PROVIDERS, ByteDerive
from rs2cu.transpiler.resolve.defs import AdtDef, ImplDef, MacroDef, TraitDef
from rs2cu.transpiler.resolve.failures import Failure
from rs2cu.transpiler.resolve.names import NameResolver
from rs2cu.transpiler.syntax import ast
from rs2cu.transpiler.syntax.attributes import parse_attribute
from rs2cu.transpiler.syntax.cursor import Tokens, span_of
from rs2cu.transpiler.syntax.tokens import Mark


class ForeignDerives:
    def __init__(self, names: NameResolver) -> None:
        self._names = names
        self._by_trait_name: defaultdict[str, list[tuple[AdtDef, Tokens]]] = defaultdict(list)
        self._done: Counter[TraitDef] = Counter()

    def add(self, adt: AdtDef) -> None:
        for name, path in derive_paths(adt.node):
            for trait in () if is_core_derive(path) else IMPLIED.get(name, (name,)):
                self._by_trait_name[trait].append((adt, path))

    def new_impls(self, trait: TraitDef, known: list[ImplDef]) -> Iterator[ImplDef]:
        """Yield the trait's new impls, except for a type that a `known` one is for."""
        entries = self._by_trait_name.get(trait.name, [])
        while self._done[trait] < len(entries):
            adt, path = entries[self._done[trait]]
            self._done[trait] += 1
            with suppress(Diagnostic):
                derive = self._derive(adt, path, trait)
                if derive and not any(self._is_for(impl, adt) for impl in known):
                    yield ImplDef("", adt.module, derive.impl(), derived=True)

    def _derive(self, adt: AdtDef, written: Tokens, trait: TraitDef) -> Derive | None:
        place, crate = span_of(written), trait.module.crate
        path = parse_attribute(written, place).path
        arguments = adt.node, _path_of(trait, place), place
        parser = self._names.crates.units[adt.module.crate].expander.parser
        if provider := self._provider(path, adt):
            is_meant = crate.name == "core" or (crate.name == provider and not crate.is_library)
            return ByteDerive(*arguments, parser) if is_meant else None
        is_namesake = path.segments[-1].ident.name == trait.name and not crate.is_library
        has_arguments = any(param.default is None for param in trait.node.generics.params)
        return Derive(*arguments, parser) if is_namesake and not has_arguments else None

    def _provider(self, path: ast.Path, adt: AdtDef) -> str | None:
        """Return the crate whose traits a built-in derive implements."""
        with suppress(Failure):
            macro, _ = self._names.path(path, adt.module, "macro")
            if isinstance(macro, MacroDef) and macro.module.crate.is_library:
                return PROVIDERS.get(macro.module.crate.name)
        return None

    def _is_for(self, impl: ImplDef, adt: AdtDef) -> bool:
        written = impl.node.self_type
        if isinstance(written, ast.PathType) and written.path.segments[-1].ident.name == adt.name:
            with suppress(Failure):
                return self._names.path(written.path, impl.module, "type")[0] is adt
        return False


def _path_of(trait: TraitDef, place: Span) -> ast.Path:
    """Name the trait through `$crate`, which works however the deriving crate reaches it."""
    span = generated_span(place)
    path = ast.Path.of(span, "$crate", *trait.module.path[1:], trait.name)
    path.is_global, path.segments[0].ident.mark = False, Mark(None, trait.module.crate)
    return path
