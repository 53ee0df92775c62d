"""`dataclass`, `field` and `replace`, as far as rs2cu uses them, at a tenth of the cost to define.

The standard decorator compiles several methods for each class, which came to a fifth of a whole
build. Here one `__init__` is compiled for each shape of class, and given each class's names. The
classes are still dataclasses to mypy, and to the standard library, which is imported if it asks.
"""

from __future__ import annotations

import functools
import operator
import reprlib
from collections.abc import Callable
from types import CodeType, FunctionType, MemberDescriptorType
from typing import TYPE_CHECKING, Any

__all__ = ["dataclass", "field", "field_names", "replace"]

_NONE: Any = object()


class _Field:
    __slots__ = ("default", "factory", "is_keyword")

    def __init__(self, default: Any = _NONE, /, *, default_factory: Any = None) -> None:
        self.default, self.factory, self.is_keyword = default, default_factory, False


class _Fields(dict[str, _Field]):
    """A class's `__dataclass_fields__`, which reads as the standard library's."""

    def __get__(self, instance: object, owner: type) -> Any:
        return _standard_twin(owner).__dataclass_fields__


class _Params:
    def __get__(self, instance: object, owner: type) -> Any:
        return _standard_twin(owner).__dataclass_params__


_names: dict[type, tuple[str, ...]] = {}


def field_names(cls: type) -> tuple[str, ...]:
    """In the order of their declarations. A class that is no dataclass has none."""
    if cls not in _names:
        _names[cls] = tuple(_fields_of(cls))
    return _names[cls]


def _fields_of(cls: type) -> Any:
    for base in cls.__mro__:
        if "__dataclass_fields__" in vars(base):
            return vars(base)["__dataclass_fields__"]
    return _Fields()


def _replace(instance: Any, /, **changes: Any) -> Any:
    for name in field_names(type(instance)):
        if name not in changes:
            changes[name] = getattr(instance, name)
    return type(instance)(**changes)


def _dataclass(
    *,
    slots: bool = False,
    eq: bool = True,
    repr: bool = True,
    frozen: bool = False,
    kw_only: bool = False,
) -> Callable[[type], type]:
    def decorate(cls: type) -> type:
        inherited = _fields_of(cls)
        if not isinstance(inherited, _Fields) or hasattr(cls, "__post_init__"):
            raise TypeError(f"{cls.__name__} needs the standard library's `dataclass`")
        fields = _Fields(inherited)
        for name in cls.__annotations__:
            given = getattr(cls, name, _NONE)
            if isinstance(given, _Field):
                delattr(cls, name)
            else:
                given = _Field(_NONE if isinstance(given, MemberDescriptorType) else given)
            given.is_keyword, fields[name] = kw_only, given
        added = _comparison(fields, frozen) if eq else {}
        added |= {"__dataclass_fields__": fields, "__dataclass_params__": _Params()}
        added["__match_args__"] = tuple(name for name in fields if not fields[name].is_keyword)
        added["__init__"] = _initializer(cls.__qualname__, fields, frozen)
        if repr:
            added["__repr__"] = _show
        if frozen:
            added |= {"__setattr__": _refuse, "__delattr__": _refuse}
            added |= {"__getstate__": _get_state, "__setstate__": _set_state}
        if not slots:
            for name in added.keys() - vars(cls).keys():
                setattr(cls, name, added[name])
            return cls
        added |= vars(cls)
        for name in (*fields, "__dict__", "__weakref__"):
            added.pop(name, None)
        taken = {name for base in cls.__mro__[1:] for name in vars(base).get("__slots__", ())}
        added["__slots__"] = tuple(name for name in fields if name not in taken)
        added["__qualname__"] = cls.__qualname__
        made: type = type(cls)(cls.__name__, cls.__bases__, added)
        return made

    return decorate


def _initializer(owner: str, fields: _Fields, frozen: bool) -> FunctionType:
    order = sorted(fields, key=lambda name: fields[name].is_keyword)
    shape = tuple((fields[name].is_keyword, bool(fields[name].factory)) for name in order)
    code, real = _template(shape, frozen), {f"_{n}": name for n, name in enumerate(order)}
    code = code.replace(
        co_varnames=("self", *order),
        co_names=tuple(map(real.get, code.co_names, code.co_names)),
        co_consts=tuple(map(real.get, code.co_consts, code.co_consts)),
        co_qualname=f"{owner}.__init__",
    )
    scope = {"NONE": _NONE, "put": object.__setattr__}
    defaults: list[object] = []
    keyword_defaults = {}
    for n, name in enumerate(order):
        each = fields[name]
        if each.factory:
            scope[f"make{n}"] = each.factory
        elif each.default is _NONE:
            if defaults and not each.is_keyword:
                raise TypeError(f"{owner}.{name} has no default, but follows a field that has")
            continue
        if each.is_keyword:
            keyword_defaults[name] = each.default
        else:
            defaults.append(each.default)
    function = FunctionType(code, scope, "__init__", tuple(defaults))
    function.__kwdefaults__ = keyword_defaults or None
    return function


@functools.cache
def _template(shape: tuple[tuple[bool, bool], ...], frozen: bool) -> CodeType:
    """An `__init__` of fields `_0`, `_1`... For each: is it keyword-only, and has it a factory?"""
    params, body = ["self"], []
    for n, (is_keyword, has_factory) in enumerate(shape):
        params += ["*"] * (is_keyword and "*" not in params) + [f"_{n}"]
        value = f"make{n}() if _{n} is NONE else _{n}" if has_factory else f"_{n}"
        body.append(f"put(self, '_{n}', {value})" if frozen else f"self._{n} = {value}")
    scope: dict[str, FunctionType] = {}
    exec(f"def __init__({', '.join(params)}): {'; '.join(body) or 'pass'}", scope)
    return scope["__init__"].__code__


def _comparison(fields: _Fields, frozen: bool) -> dict[str, Any]:
    values = operator.attrgetter("__class__", *fields)

    def equals(self: object, other: object) -> Any:
        return values(self) == values(other) if type(other) is type(self) else NotImplemented

    return {"__eq__": equals, "__hash__": (lambda self: hash(values(self))) if frozen else None}


@reprlib.recursive_repr()
def _show(self: Any) -> str:
    cls = type(self)
    parts = ", ".join(f"{name}={getattr(self, name)!r}" for name in field_names(cls))
    return f"{cls.__qualname__}({parts})"


def _refuse(self: object, name: str, value: object = None) -> None:
    from dataclasses import FrozenInstanceError

    raise FrozenInstanceError(f"cannot change the field {name!r}")


def _get_state(self: Any) -> dict[str, Any]:
    return {name: getattr(self, name) for name in field_names(type(self))}


def _set_state(self: object, state: dict[str, Any]) -> None:
    for name, value in state.items():
        object.__setattr__(self, name, value)


@functools.cache
def _standard_twin(cls: type) -> Any:
    import dataclasses

    fields = []
    for name, each in _fields_of(cls).items():
        how: dict[str, Any] = {} if each.default is _NONE else {"default": each.default}
        if each.factory:
            how["default_factory"] = each.factory
        fields.append((name, Any, dataclasses.field(**how, kw_only=each.is_keyword)))
    frozen = getattr(cls, "__setattr__") is _refuse  # noqa: B009
    return dataclasses.make_dataclass(cls.__name__, fields, frozen=frozen)


if TYPE_CHECKING:
    from dataclasses import dataclass, field, replace
else:
    dataclass, field, replace = _dataclass, _Field, _replace
