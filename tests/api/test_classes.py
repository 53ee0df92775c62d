"""Our `dataclass` makes what the standard one makes."""

import copy
import dataclasses
import inspect
import pickle

import pytest

from rs2cu import classes
from rs2cu.typemap.abi.signature import Placeholder, Signature


def family(library, **how):
    @library.dataclass(**how)
    class Base:
        span: int

    @library.dataclass(kw_only=True, **how)
    class Item(Base):
        name: str = ""
        attrs: tuple = library.field(default_factory=tuple)
        needed: int

    @library.dataclass(**how)
    class Leaf(Item):
        size: int = 0
        parts: tuple = library.field(default_factory=lambda: (1, 2))
        name: str = "leaf"

    return Base, Item, Leaf


def outcome(work):
    try:
        return repr(work())
    except (TypeError, AttributeError) as error:
        return type(error)


def behaviour(library, **how):
    base, item, leaf = family(library, **how)
    one, twin = (leaf(1, 2, needed=3) for _ in range(2))
    questions = [
        lambda: [(cls.__match_args__, vars(cls).get("__slots__")) for cls in (base, item, leaf)],
        lambda: [(p.name, p.kind) for p in inspect.signature(leaf).parameters.values()],
        lambda: (one, item(1, needed=2, attrs=(3,)), copy.copy(one)),
        lambda: (one == twin, one == leaf(1, 9, needed=3), one == base(1), one == 1),
        lambda: len({one, twin}),
        lambda: (library.replace(one, size=5), dataclasses.replace(one, attrs=(5,))),
        lambda: (dataclasses.asdict(one), dataclasses.is_dataclass(leaf)),
        lambda: library.replace(one, unknown=5),
        lambda: leaf(1, 2),
        lambda: setattr(one, "size", 7) or one,
        lambda: setattr(one, "unknown", 7) if not how["frozen"] else None,
    ]
    return [outcome(question) for question in questions]


@pytest.mark.parametrize("slots", [False, True])
@pytest.mark.parametrize("eq", [False, True])
@pytest.mark.parametrize("frozen", [False, True])
def test_it_behaves_as_the_standard_one(slots, eq, frozen):
    how = {"slots": slots, "eq": eq, "frozen": frozen}
    assert behaviour(classes, **how) == behaviour(dataclasses, **how)


def test_instances_survive_pickling():
    for value in (Placeholder(1, "x"), Signature("k", "k", "plain", "k.rs", 1, [])):
        assert pickle.loads(pickle.dumps(value)) == value


def test_what_it_does_not_offer_is_refused():
    with pytest.raises(TypeError, match="standard library"):
        classes.dataclass()(type("Late", (), {"__post_init__": print}))
    with pytest.raises(TypeError, match="has no default"):
        classes.dataclass()(type("Gap", (), {"__annotations__": {"a": int, "b": int}, "a": 1}))
