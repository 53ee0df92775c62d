"""What all the functions and globals of one file share while they are printed."""

from __future__ import annotations

from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.emit import line_directives
from rs2cu.transpiler.emit.constant_nans import ConstantNans
from rs2cu.transpiler.emit.integers import Integers
from rs2cu.transpiler.emit.names import FileNames
from rs2cu.transpiler.emit.overlap import ShiftingTypes
from rs2cu.transpiler.emit.text import doc_comment
from rs2cu.transpiler.emit.typedefs import Types
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.typemap.abi.intervals import Interval
from rs2cu.typemap.abi.signature import Site, Template
from rs2cu.typemap.mapper import TypeMapper
from rs2cu.typemap.types import CudaType


class Unit:
    """`names` are those of functions and variables, and `constants` the definitions of named
    constants. `whole`, `sequences` and `addressed` gather those of each `Usage`. `read_only` are
    the globals that are declared `const`, and `ranges` bound the integer locals that never change.

    The rest steer round NVRTC's faults: `wrapping` are the steps whose `exact` is not to be used,
    and `shifting` the large types of which two values may share some of their bytes."""

    def __init__(self, mapper: TypeMapper, file: FileNames, *, lineinfo: bool = False) -> None:
        self._lineinfo = lineinfo
        self.file = file
        self.types = Types(mapper, file)
        self.integers = Integers(self.types.spell)
        self.names: dict[ir.Function | ir.Place, str] = {}
        self.whole: set[ir.Place] = set()
        self.sequences: set[ir.Place] = set()
        self.addressed: set[ir.Place] = set()
        self.read_only: set[ir.Place] = set()
        self.sites: list[Site] = []
        self.ranges: dict[ir.Place, Interval] = {}
        self.constants: dict[str, list[str]] = {}
        self.has_128_bits = False
        self.wrapping: set[ir.Expr] = set()
        self.nans = ConstantNans((), set())
        self.shifting = ShiftingTypes((), ())
        self._site_numbers: dict[tuple[str, int, Template, tuple[CudaType, ...]], int] = {}
        self._constants: dict[tuple[str, CudaType, str], str] = {}

    def origin(self, span: Span) -> list[str]:
        """The lines that go before the code of `span`."""
        return [line_directives.directive(span)] if self._lineinfo else []

    def site_number(self, site: Site) -> int:
        key = site.path, site.line, site.template, site.types
        if key not in self._site_numbers:
            self._site_numbers[key] = len(self.sites)
            self.sites.append(site)
        return self._site_numbers[key]

    def constant_name(self, named: ir.NamedConstant, type: CudaType, value: str) -> str:
        key = named.name, type, value
        if key not in self._constants:
            name = self._constants[key] = self.file.claim_late(named.name)
            definition = f"constexpr {self.types.declare(type, name)} = {value};"
            self.constants[name] = [*doc_comment(named.doc), definition]
        return self._constants[key]
