"""Print struct, array, union and enum values, and the reads of an enum's discriminant."""

from __future__ import annotations

from rs2cu.transpiler.emit import places
from rs2cu.transpiler.emit.code import Code, Level, infix, opaque, ternary
from rs2cu.transpiler.emit.integers import promoted
from rs2cu.transpiler.emit.printer import Printer
from rs2cu.transpiler.emit.typedefs import is_plain_enum, is_union, overlays_fields
from rs2cu.transpiler.emit.variable_uses import is_undefined, is_zero
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.typemap.abi.intervals import hull
from rs2cu.typemap.layout import data_variant
from rs2cu.typemap.types import BOOL, I32, I64, U64, VOID, Array, CudaType, Enum, Int, Niche, Struct


def initializer(printer: Printer, value: ir.Expr, type: CudaType, *, plain: bool = False) -> str:
    """Print what follows the `=` of a declaration. `plain` says that an array is a C array."""
    return _braces(printer, value, plain) or printer.assigned(value, type).text


def argument(printer: Printer, value: ir.Expr, type: CudaType) -> str:
    """Print a value to pass or return. A slice or tuple can be a braced list, without its type."""
    is_anonymous = isinstance(type, Struct) and type.kind in ("slice", "str", "tuple")
    return initializer(printer, value, type) if is_anonymous else printer.assigned(value, type).text


def _braces(printer: Printer, value: ir.Expr, plain: bool = False) -> str:
    """Print `value` as a braced list, or return "" if it cannot be one."""
    type = value.type
    if not isinstance(type, Array | Struct):
        return ""
    is_listed = isinstance(value, ir.Aggregate) and not isinstance(type, Array)
    if is_undefined(value) or (is_zero(value) and not is_listed and _clears(printer, type)):
        return "{}"
    if isinstance(type, Array):
        if isinstance(value, ir.Aggregate):
            text = ", ".join([_part(printer, part, type.element, plain) for part in value.parts])
        elif isinstance(value, ir.Repeat) and printer.is_static:
            text = ", ".join([_part(printer, value.value, type.element, plain)] * type.length)
        else:
            return ""
        return f"{{{text}}}" if plain else f"{{{{{text}}}}}"
    if not isinstance(value, ir.Aggregate) or is_union(type):
        return ""
    pairs = zip(value.parts, type.fields or (), strict=True)
    return f"{{{', '.join(_part(printer, part, field.type) for part, field in pairs)}}}"


def _clears(printer: Printer, type: CudaType) -> bool:
    """Return whether `{}` sets every byte of `type` that matters to zero."""
    return printer.is_static or not overlays_fields(type)


def _part(printer: Printer, value: ir.Expr, type: CudaType, plain: bool = False) -> str:
    """Print an element of a braced list, where C++ refuses any narrowing conversion."""
    if type is BOOL:
        return printer.typed(value).text
    if not isinstance(type, Int):
        return initializer(printer, value, type, plain=plain)
    code = printer.exact(value)
    assert isinstance(code.type, Int)
    if code.literal and code.high <= I64.max:
        return code.literal
    if code.literal or type.min <= code.type.min <= code.type.max <= type.max:
        return code.text
    return printer.integers.cast(code, type).text


def aggregate(printer: Printer, value: ir.Aggregate) -> Code:
    type = value.type
    if isinstance(type, Enum):
        return _variant(printer, value, type)
    braces = _braces(printer, value)
    if not braces:
        assert isinstance(type, Struct) and value.variant is not None
        printer.types.names(type).built.add(value.variant)
        part = printer.typed(value.parts[0])
        braces = f"{{{printer.adapt(part, (type.fields or [])[value.variant].type).text}}}"
    return Code(printer.types.spell(type) + braces, Level.POSTFIX, type)


def _variant(printer: Printer, value: ir.Aggregate, type: Enum) -> Code:
    assert value.variant is not None
    names = printer.types.names(type)
    if is_plain_enum(type):
        return Code(printer.types.tag(type, value.variant), Level.POSTFIX, type)
    pairs = zip(value.parts, type.variants[value.variant].fields, strict=True)
    parts = [_part(printer, part, field.type) for part, field in pairs]
    if isinstance(niche := type.niche, Niche):
        if parts:
            text = f"{names.name}::{names.variants[value.variant]}{{{', '.join(parts)}}}"
        elif value.variant in niche.variants:
            spare = _niche_value(printer, niche, value.variant)
            text = f"{names.name}::Niche{{{'{}, ' * (niche.offset > 0)}{spare}}}"
        else:
            text = f"{names.name}{{}}"  # The variant has no values, so this is never reached.
        return Code(text, Level.POSTFIX, VOID)
    if type.niche:
        return Code(f"{names.name}{{{''.join(parts)}}}", Level.POSTFIX, type)
    names.built.add(value.variant)
    text = printer.types.tag(type, value.variant)
    if parts:
        parts = [text, *parts] if type.tag_in_variants else parts
        text = f"{names.name}::{names.variants[value.variant]}{{{', '.join(parts)}}}"
    return Code(text, Level.POSTFIX, VOID)


def repeat(printer: Printer, value: ir.Repeat) -> Code:
    assert isinstance(value.type, Array)
    braces = _braces(printer, value)
    if braces:
        return Code(printer.types.spell(value.type) + braces, Level.POSTFIX, value.type)
    element = printer.typed(value.value)
    if element.type != value.type.element and not isinstance(element.type, Int):
        element = printer.cast(element, value.type.element)
    return Code(f"rs::repeat<{value.type.length}>({element.text})", Level.POSTFIX, value.type)


def zeroed(printer: Printer, value: ir.Zeroed | ir.Undefined) -> Code:
    """Print a zero value. An undefined one is zero too, as C++ may not copy indeterminate bytes."""
    type = value.type
    if not isinstance(type, Array | Struct | Enum):
        return printer.code(ir.Const(type, 0))
    name = printer.types.spell(type)
    if isinstance(value, ir.Undefined) or _clears(printer, type):
        return Code(f"{name}{{}}", Level.POSTFIX, type)
    return Code(f"rs::zeroed<{name}>()", Level.POSTFIX, type)


def discriminant(printer: Printer, value: ir.Discriminant) -> Code:
    type = value.place.type
    assert isinstance(type, Enum)
    if not type.niche:
        return opaque(printer.cast(_tag(printer, value), type.tag).text, Level.PREFIX, type.tag)
    if isinstance(type.niche, Niche):
        return _niche_discriminant(printer, value.place, type, type.niche)
    empty, full = sorted(type.variants, key=lambda variant: len(variant.fields))
    a, b = (printer.integers.literal(v.discriminant, type.tag) for v in (full, empty))
    a, b = (printer.integers.cast(side, promoted(type.tag)) for side in (a, b))
    text = ternary(_niche_test(printer, value.place, "!="), a, b)
    return Code(text, Level.TERNARY, a.type, *hull(a.range, b.range))


def variant_test(printer: Printer, test: ir.Binary) -> Code | None:
    """Print an `==` or `!=` on a discriminant, with the variant's name in place of its number."""
    left, right = _without_widening(test.left), _without_widening(test.right)
    if not isinstance(left, ir.Discriminant):
        return None
    type = left.place.type
    assert isinstance(type, Enum)
    if isinstance(right, ir.Discriminant) and right.place.type is type and not type.niche:
        return Code(infix(_tag(printer, left), test.op, _tag(printer, right)), Level.EQUALITY, BOOL)
    for index, variant in enumerate(type.variants):
        if isinstance(right, ir.Const) and right.value == variant.discriminant:
            if isinstance(type.niche, Niche):
                return _is_variant(printer, left.place, type, type.niche, index, test.op == "==")
            if type.niche:
                is_full = bool(variant.fields) == (test.op == "==")
                return _niche_test(printer, left.place, "!=" if is_full else "==")
            name = Code(printer.types.tag(type, index), Level.POSTFIX, type)
            return Code(infix(_tag(printer, left), test.op, name), Level.EQUALITY, BOOL)
    return None


def _niche_value(printer: Printer, niche: Niche, variant: int) -> str:
    if isinstance(niche.type, Int):
        return printer.integers.literal(niche.value(variant), niche.type).text
    return "nullptr"


def _niche_scalar(printer: Printer, node: ir.Place) -> str:
    return places.place(printer, node).field("niche", VOID).field("value", VOID).code.text


def _is_variant(
    printer: Printer, node: ir.Place, type: Enum, niche: Niche, variant: int, wanted: bool
) -> Code:
    """Test the niche for one variant's value, or for the data's by excluding all the others."""
    if variant == data_variant(type):
        variants, wanted = niche.variants, not wanted
    else:
        variants = range(variant, variant + (variant in niche.variants))
    if not variants:
        return printer.code(ir.Const(BOOL, not wanted))
    scalar = _niche_scalar(printer, node)
    low, high = (_niche_value(printer, niche, end) for end in (variants[0], variants[-1]))
    if low == high:
        return Code(f"{scalar} {'==' if wanted else '!='} {low}", Level.EQUALITY, BOOL)
    bounds = [f"{scalar} >= {low}"] * (niche.value(variants[0]) > 0) + [f"{scalar} <= {high}"]
    return Code(f"{'!' * (not wanted)}({' && '.join(bounds)})", Level.PREFIX, BOOL)


def _niche_discriminant(printer: Printer, node: ir.Place, type: Enum, niche: Niche) -> Code:
    """An enum with a niche has no `repr`, so its discriminants are the variants' numbers."""
    filled, first = data_variant(type), niche.variants.start
    if not niche.variants:
        return printer.code(ir.Const(type.tag, filled))
    other = str(first)
    if len(niche.variants) > 1:
        other = f"int({_niche_scalar(printer, node)} - {_niche_value(printer, niche, first)})"
        other += f" + {first}" * (first > 0)
    has_data = _is_variant(printer, node, type, niche, filled, True).text
    return Code(f"{has_data} ? {filled} : {other}", Level.TERNARY, I32, 0, len(type.variants) - 1)


def _without_widening(value: ir.Expr) -> ir.Expr:
    while isinstance(value, ir.Cast):
        inner, outer = value.operand.type, value.type
        if not (isinstance(inner, Int) and isinstance(outer, Int)):
            break
        if not (outer.min <= inner.min and inner.max <= outer.max):
            break
        value = value.operand
    return value


def _tag(printer: Printer, value: ir.Discriminant) -> Code:
    located = places.place(printer, value.place)
    return located.code if is_plain_enum(value.place.type) else located.field("tag", VOID).code


def _niche_test(printer: Printer, node: ir.Place, op: str) -> Code:
    """Compare an enum's niche, which is the first scalar of its payload, with zero."""
    while isinstance(type := node.type, Array | Struct | Enum):
        if isinstance(type, Array):
            node = ir.Element(type.element, node, ir.Const(U64, 0))
        elif isinstance(type, Struct):
            node = ir.Member((type.fields or [])[0].type, node, 0)
        else:
            index = next(i for i, variant in enumerate(type.variants) if variant.fields)
            node = ir.Member(type.variants[index].fields[0].type, node, 0, index)
    return printer.code(ir.Binary(BOOL, op, ir.Load(type, node), ir.Const(type, 0)))
