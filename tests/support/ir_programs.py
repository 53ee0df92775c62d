"""Random, well-formed IR with the shapes that lowering makes: flags, options, iterators, pointers
to locals, nested jumps and calls. Narrow integers make overflow common."""

import random
from contextlib import contextmanager

from rs2cu.transpiler.base.source import SourceFile, Span
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.typemap import types as cu
from rs2cu.typemap.types import BOOL, I8, U8, U64, VOID

SPAN = Span(SourceFile("random.rs", b"\n"), 0, 1)
VARIANTS = [cu.Variant("None", 0), cu.Variant("Some", 1, [cu.Field("0", U8)])]
OPTION = cu.Enum("Option", U8, VARIANTS, from_library=True)
RANGE = cu.Struct("Range", [cu.Field("start", U8), cu.Field("end", U8)], from_library=True)
INCLUSIVE = cu.Struct("Inclusive", [*RANGE.fields, cu.Field("done", BOOL)], from_library=True)
POINTER = cu.Pointer(U8)
PAIR = cu.Struct("Pair", [cu.Field("0", I8), cu.Field("1", OPTION), cu.Field("2", RANGE)], "tuple")
CLOSURE = cu.Struct("Closure", [cu.Field("0", POINTER), cu.Field("1", U8)], "closure")
ARRAY = cu.Array(U8, 4)
OWNED = [U8, U8, U8, I8, I8, U64, BOOL, BOOL, OPTION, OPTION, RANGE, PAIR, ARRAY]
BORROWING = [POINTER, CLOSURE, cu.Pointer(RANGE), cu.Pointer(OPTION)]
OBSERVE = ir.Intrinsic("observe", "observe({0})", ir.Effect.WRITES, U8)
EXTREMES = [ir.Intrinsic(name, name + "({0}, {1})", ir.Effect.PURE, U8) for name in ("min", "max")]
COMPARISONS = ["==", "!=", "<", "<", "<=", ">", ">="]


def load(place):
    return ir.Load(place.type, place)


def binary(left, op, right, exact=False):
    return ir.Binary(BOOL if op in COMPARISONS else left.type, op, left, right, exact)


def fields(place):
    return [ir.Member(field.type, place, i) for i, field in enumerate(place.type.fields)]


def is_some(place):
    return binary(ir.Discriminant(U8, place), "==", ir.Const(U8, 1))


def range_next(backward):
    this, item = ir.Local(cu.Pointer(RANGE), "self"), ir.Local(U8, "item")
    start, end = fields(ir.Deref(RANGE, load(this)))
    if backward:
        step = binary(load(end), "-", ir.Const(U8, 1), exact=True)
        take = [ir.Assign(SPAN, end, step), ir.Let(SPAN, item, load(end))]
    else:
        step = binary(load(item), "+", ir.Const(U8, 1), exact=True)
        take = [ir.Let(SPAN, item, load(start)), ir.Assign(SPAN, start, step)]
    some = ir.Return(SPAN, ir.Aggregate(OPTION, [load(item)], 1))
    body = [
        ir.If(SPAN, binary(load(start), "<", load(end)), [*take, some], []),
        ir.Return(SPAN, ir.Aggregate(OPTION, [], 0)),
    ]
    return ir.Function("next", [this], OPTION, body, SPAN, "always")


def inclusive_next():
    this, item = ir.Local(cu.Pointer(INCLUSIVE), "self"), ir.Local(U8, "item")
    start, end, done = fields(ir.Deref(INCLUSIVE, load(this)))
    step = ir.Assign(SPAN, start, binary(load(item), "+", ir.Const(U8, 1), exact=True))
    stop = ir.Assign(SPAN, done, ir.Const(BOOL, True))
    finished = binary(load(done), "||", binary(load(start), ">", load(end)))
    body = [
        ir.If(SPAN, finished, [ir.Return(SPAN, ir.Aggregate(OPTION, [], 0))], []),
        ir.Let(SPAN, item, load(start)),
        ir.If(SPAN, binary(load(item), "<", ir.Const(U8, 255)), [step], [stop]),
        ir.Return(SPAN, ir.Aggregate(OPTION, [load(item)], 1)),
    ]
    return ir.Function("next", [this], OPTION, body, SPAN, "always")


def random_function(seed):
    """A function of a `u8`, an `i8` and a `u8`."""
    generator = _Generator(random.Random(seed))
    for _ in range(generator.random.randint(0, 3)):
        generator.callee()
    return generator.function([U8, I8, U8], U8, "never", depth=3)


class _Generator:
    def __init__(self, source):
        self.random = source
        self.pick = source.choice
        self.iterators = [range_next(False), range_next(False), range_next(True)]
        self.functions = []

    def chance(self, probability):
        return self.random.random() < probability

    def local(self, type):
        return ir.Local(type, "v", is_user=self.chance(0.3))

    def callee(self):
        inline = self.pick(["always", "always", "closure", "never"])
        if self.chance(0.3):
            self.iterators.append(self.function([cu.Pointer(RANGE)], OPTION, "always", 1, True))
        else:
            params = [U8, *self.random.sample(OWNED + BORROWING, 2)]
            self.functions.append(self.function(params, self.pick([*OWNED, VOID]), inline, 2))

    def function(self, types, result, inline, depth, filters=False):
        params = [self.local(type) for type in types]
        self.result, self.labels, self.out = result, [], []
        self.variables, self.fixed = list(params), set()
        self.declare(U8)
        if filters:
            with self.iterating(load(params[0])) as item:
                found = ir.Return(SPAN, ir.Aggregate(OPTION, [load(item)], 1))
                self.out.append(ir.If(SPAN, self.expr(BOOL), [found], []))
            self.out.append(ir.Return(SPAN, ir.Aggregate(OPTION, [], 0)))
        else:
            self.statements(depth, self.random.randint(2, 3 * depth))
            self.leave()
        return ir.Function("f", params, result, self.out, SPAN, inline)

    def leave(self):
        self.out.append(ir.Return(SPAN, None if self.result is VOID else self.expr(self.result)))

    @contextmanager
    def inside(self, body, label=None, repeats=False):
        saved = self.out, self.variables, self.labels
        self.out, self.variables = body, list(self.variables)
        self.labels = self.labels + ([(label, repeats)] if label else [])
        yield
        self.out, self.variables, self.labels = saved

    def places(self, type, writable=False):
        pending = [v for v in self.variables if not (writable and v in self.fixed)]
        for place in pending:
            if isinstance(place.type, cu.Struct):
                pending += fields(place)
            elif isinstance(place.type, cu.Pointer):
                pending.append(ir.Deref(place.type.inner, load(place)))
            elif place.type == ARRAY:
                pending.append(ir.Element(U8, place, ir.Const(U64, self.random.randrange(4))))
        return [place for place in pending if place.type == type]

    def place(self, type, writable=False):
        found = self.places(type, writable)
        return self.pick(found[-3:] if self.chance(0.6) else found) if found else None

    def declare(self, type, value=None):
        local = self.local(type)
        self.out.append(ir.Let(SPAN, local, value or self.expr(type)))
        self.variables.append(local)
        return local

    def expr(self, type, depth=2):
        if self.chance(0.45 if depth else 0.75) and (place := self.place(type)):
            return load(place)
        if isinstance(type, cu.Pointer):
            target = self.place(type.inner, writable=True) or self.declare(type.inner)
            return ir.AddressOf(type, target)
        below = max(depth - 1, 0)
        if depth and type not in BORROWING and self.chance(0.1):
            return ir.Select(type, self.expr(BOOL, 1), self.expr(type, 0), self.expr(type, below))
        if type is OPTION:
            variant = self.random.randrange(2)
            return ir.Aggregate(type, [self.expr(U8, below)] * variant, variant)
        if type is RANGE and self.chance(0.7):
            end = binary(self.expr(U8, 0), "&", ir.Const(U8, 7))
            return ir.Aggregate(type, [ir.Const(U8, self.pick([0, 0, 1])), end])
        if isinstance(type, cu.Struct):
            return ir.Aggregate(type, [self.expr(field.type, below) for field in type.fields])
        if type == ARRAY:
            return ir.Aggregate(type, [self.expr(U8, 0) for _ in range(4)])
        return self.condition(depth) if type is BOOL else self.number(type, depth)

    def condition(self, depth):
        if not depth and self.chance(0.5):
            return ir.Const(BOOL, self.chance(0.5))
        if depth and self.chance(0.1):
            return ir.Unary(BOOL, "!", self.expr(BOOL, depth - 1))
        if depth and self.chance(0.25):
            op = self.pick(["&&", "||", "&&", "||", "&", "|", "^", "=="])
            return binary(self.expr(BOOL, depth - 1), op, self.expr(BOOL, depth - 1))
        if self.chance(0.15) and (option := self.place(OPTION)):
            return is_some(option)
        type = self.pick([U8, U8, U8, I8, U64])
        return binary(self.expr(type, depth // 2), self.pick(COMPARISONS), self.expr(type, 0))

    def number(self, type, depth):
        if not depth or self.chance(0.2):
            value = self.pick([0, 0, 1, 1, 1, 2, 3, 4, 7, -1, type.max, type.max - 1, type.min])
            named = ir.NamedConstant("N") if self.chance(0.1) else None
            return ir.Const(type, type.wrap(value), named)
        if self.chance(0.2):
            return ir.Cast(type, self.expr(self.pick([U8, I8, U64, BOOL]), depth - 1))
        left, right = self.expr(type, depth - 1), self.expr(type, 0)
        if self.chance(0.1):
            if type is U8:
                return ir.Apply(U8, self.pick(EXTREMES), [left, right])
            return ir.Unary(type, self.pick("-!"), left)
        return binary(left, self.pick([*"+++---*&|^", "<<", ">>"]), right)

    def statements(self, depth, count):
        simple = [self.let, self.let, self.assign, self.assign, self.observe, self.observe]
        simple += [self.call, self.call, self.index, self.divide, self.jump, self.count]
        nested = [self.branch, self.unwrap, self.flag, self.block, self.each, self.each, self.loop]
        nested.append(self.each_inclusive)
        for _ in range(count):
            if depth and self.chance(0.45):
                self.pick(nested)(depth - 1)
            else:
                self.pick(simple)()

    def fill(self, body, depth, label=None, repeats=False):
        with self.inside(body, label, repeats):
            self.statements(depth, self.random.randint(0, 3))
        return body

    def let(self):
        self.declare(self.pick(OWNED + BORROWING))

    def assign(self):
        if place := self.place(self.pick(OWNED), writable=True):
            self.out.append(ir.Assign(SPAN, place, self.expr(place.type)))

    def count(self):
        place = self.place(self.pick([U8, I8]), True) or self.place(U8, True)
        op, amount = self.pick([("+", 1), ("+", 1), ("-", 1), ("/", 2), (">>", 1)])
        self.out.append(
            ir.Assign(SPAN, place, binary(load(place), op, ir.Const(place.type, amount)))
        )

    def invoke(self, callee, args):
        target = None
        if callee.result is not VOID and (callee is not OBSERVE or self.chance(0.3)):
            target = self.local(callee.result)
            self.out.append(ir.Let(SPAN, target))
            self.variables.append(target)
        self.out.append(ir.Call(SPAN, target, callee, args))
        return target

    def observe(self):
        self.invoke(OBSERVE, [self.expr(self.pick([U8, U8, I8, BOOL]), 1)])

    def call(self):
        callee = self.pick(self.functions * 3 + self.iterators)
        self.invoke(callee, [self.expr(param.type, 1) for param in callee.params])

    def index(self):
        array = self.place(ARRAY, writable=True) or self.declare(ARRAY)
        small = binary(self.expr(U8, 0), self.pick(["&", "%"]), ir.Const(U8, self.pick([3, 4, 5])))
        index = ir.Cast(U64, small if self.chance(0.8) else self.expr(U8, 1))
        self.out.append(ir.CheckIndex(SPAN, index, ir.Const(U64, 4)))
        first = ir.AddressOf(POINTER, ir.Element(U8, array, ir.Const(U64, 0)))
        self.declare(POINTER, ir.Offset(POINTER, first, index))

    def divide(self):
        divisor = self.expr(U8, 1)
        panic = ir.Report(SPAN, "panic", ("division",), [])
        self.out.append(ir.If(SPAN, binary(divisor, "==", ir.Const(U8, 0)), [panic], []))
        self.declare(U8, binary(self.expr(U8, 0), self.pick("/%"), divisor))

    def jump(self):
        stmt = ir.If(SPAN, self.expr(BOOL), [], [])
        self.out.append(stmt)
        with self.inside(stmt.then if self.chance(0.7) else stmt.otherwise):
            self.pick([self.assign, self.observe, list])()
            if not self.labels or self.chance(0.2):
                return self.leave()
            label, repeats = self.pick(self.labels)
            kind = ir.Continue if repeats and self.chance(0.4) else ir.Break
            self.out.append(kind(SPAN, label))

    def branch(self, depth, condition=None):
        condition = condition or self.expr(BOOL)
        self.out.append(ir.If(SPAN, condition, self.fill([], depth), self.fill([], 0)))

    def unwrap(self, depth, option=None):
        option = option or self.place(OPTION) or self.declare(OPTION)
        stmt = ir.If(SPAN, is_some(option), [], self.fill([], 0))
        self.out.append(stmt)
        with self.inside(stmt.then):
            self.declare(U8, load(ir.Member(U8, option, 0, 1)))
            self.statements(depth, self.random.randint(0, 3))

    def flag(self, depth):
        """A value from a labelled block, as `match` and searches make, and then a test of it."""
        flag, label = ir.Local(self.pick([BOOL, OPTION]), "flag"), ir.Label()
        self.out += [ir.Let(SPAN, flag), block := ir.Block(SPAN, label, [])]

        def early():
            leave = [ir.Assign(SPAN, flag, self.expr(flag.type, 0)), ir.Break(SPAN, label)]
            self.out.append(ir.If(SPAN, self.expr(BOOL), leave, []))

        with self.inside(block.body):
            for _ in range(self.random.randint(1, 2)):
                if self.chance(0.4):
                    with self.iterating(ir.AddressOf(cu.Pointer(RANGE), self.declare(RANGE))):
                        early()
                else:
                    early()
            self.statements(0, self.random.randint(0, 1))
            self.out.append(ir.Assign(SPAN, flag, self.expr(flag.type, 0)))
        self.variables.append(flag)
        self.branch(depth, load(flag)) if flag.type is BOOL else self.unwrap(depth, flag)

    def block(self, depth):
        label = ir.Label()
        self.out.append(ir.Block(SPAN, label, self.fill([], depth, label)))

    @contextmanager
    def iterating(self, iterator, next=None):
        loop = ir.Loop(SPAN, ir.Label(), [])
        self.out.append(loop)
        with self.inside(loop.body, loop.label, repeats=True):
            option = self.invoke(next or self.pick(self.iterators), [iterator])
            self.variables.remove(option)
            self.out.append(test := ir.If(SPAN, is_some(option), [], [ir.Break(SPAN, loop.label)]))
            with self.inside(test.then):
                yield self.declare(U8, load(ir.Member(U8, option, 0, 1)))

    def each(self, depth):
        iterator = (self.chance(0.2) and self.place(RANGE, True)) or self.declare(RANGE)
        if iterator in self.variables[-1:] and self.chance(0.8):
            self.variables.pop()
        counter = self.declare(U8, ir.Const(U8, self.pick([0, 2])))
        with self.iterating(ir.AddressOf(cu.Pointer(RANGE), iterator)):
            if self.chance(0.4):
                self.declare(U8, load(counter))
                self.out.append(
                    ir.Assign(SPAN, counter, binary(load(counter), "+", ir.Const(U8, 1)))
                )
            self.statements(depth, self.random.randint(1, 3))
        self.variables.remove(counter)

    def each_inclusive(self, depth):
        ends = [ir.Const(U8, self.pick([0, 253])), self.expr(U8, 0), ir.Const(BOOL, False)]
        iterator = self.declare(INCLUSIVE, ir.Aggregate(INCLUSIVE, ends))
        if self.chance(0.8):
            self.variables.pop()
        with self.iterating(ir.AddressOf(cu.Pointer(INCLUSIVE), iterator), inclusive_next()):
            self.statements(depth, self.random.randint(1, 3))

    def loop(self, depth):
        label, type = ir.Label(), self.pick([U8, I8])
        start, end = self.expr(type, 0), self.expr(type, 1)
        variable = self.local(type)
        condition = binary(load(variable), self.pick(["<", "<", "<=", ">"]), end)
        step = binary(load(variable), self.pick("++-"), self.pick([ir.Const(type, 1), end]))
        body = []
        with self.inside(body, label, repeats=True):
            self.variables.append(variable)
            self.fixed.add(variable)
            self.statements(depth, self.random.randint(0, 3))
        if self.chance(0.6):
            self.out.append(ir.For(SPAN, label, variable, start, condition, step, body))
        else:
            body.insert(self.pick([0, len(body)]), ir.Assign(SPAN, variable, step))
            self.out += [ir.Let(SPAN, variable, start), ir.Loop(SPAN, label, body, condition)]
