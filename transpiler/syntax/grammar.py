"""tree-sitter's grammar of Rust, without the start-up of the package that holds it."""

from __future__ import annotations

from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec


def rust_grammar() -> object:
    """The package imports 15 modules to find its queries for editors, so we load its extension."""
    package = find_spec("tree_sitter_rust")
    folders = package.submodule_search_locations if package else None
    spec = PathFinder.find_spec("tree_sitter_rust._binding", folders) if folders else None
    if spec is None or spec.loader is None:
        import tree_sitter_rust

        return tree_sitter_rust.language()
    binding = module_from_spec(spec)
    spec.loader.exec_module(binding)
    return binding.language()
