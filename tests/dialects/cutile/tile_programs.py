"""Random tile programs on wrapping integers, each with its meaning in NumPy."""

import math
import random

import numpy as np

SCRATCH = 1 << 16


def _type(shape):
    return f"Tile<i32, {{ {list(shape)} }}>"


def _shape(shape):
    return f"const_shape!{list(shape)}"


def _padded_tile(array, shape, index):
    tile = np.zeros(shape, np.int32)
    part = array[tuple(slice(i * n, (i + 1) * n) for i, n in zip(index, shape, strict=True))]
    tile[tuple(map(slice, part.shape))] = part
    return tile


class Program:
    """`steps` run on a dict that has the variables, and the arguments `x`, `scratch` and `n`.

    With `commutes`, no reduction depends on the order of its elements.
    """

    def __init__(self, seed, length=14, most_bits=11, commutes=False):
        self.commutes = commutes
        self.random = random.Random(seed)
        self.most_bits = most_bits
        self.lines, self.steps, self.shapes, self.count = [], [], {}, 0
        self.load()
        for _ in range(length):
            self.statement(depth=0)
        self.results = sorted(list(self.shapes)[-5:], key=lambda v: -math.prod(self.shapes[v]))
        self.size = 0
        for name in self.results:
            size = math.prod(self.shapes[name])
            tiles = f"out.partition_full_mut({_shape([size])})"
            self.lines.append(
                f"{tiles}.store({name}.reshape({_shape([size])}), [{self.size // size}]);"
            )
            self.size += size

    @property
    def source(self):
        body = "\n".join(self.lines)
        return f"""#[cutile::module] mod m {{ use cutile::core::*;
            #[cutile::entry] unsafe fn run(
                out: &mut Tensor<i32, {{ [{self.size}] }}>,
                scratch: &mut Tensor<i32, {{ [{SCRATCH}] }}>,
                x: &Tensor<i32, {{ [-1, -1] }}>,
                n: i32,
            ) {{\n{body}\n}} }}"""

    def expected(self, x, n):
        values = {"x": x, "n": n, "scratch": np.zeros(SCRATCH, np.int32)}
        for step in self.steps:
            step(values)
        return np.concatenate([values[name].ravel() for name in self.results])

    def let(self, shape, text, meaning):
        name, self.count = f"t{self.count}", self.count + 1
        self.shapes[name] = shape = tuple(shape)
        self.lines.append(f"let mut {name}: {_type(shape)} = {text};")

        def step(values):
            values[name] = np.asarray(meaning(values)).astype(np.int32).reshape(shape)

        self.steps.append(step)
        return name

    def split(self, bits, rank):
        cuts = sorted(self.random.randint(0, bits) for _ in range(rank - 1))
        return [1 << b - a for a, b in zip([0, *cuts], [*cuts, bits], strict=True)]

    def pick(self):
        name = self.random.choice(list(self.shapes)[-6:])
        return name, self.shapes[name]

    def load(self, shape=None):
        shape = shape or self.split(self.random.randint(0, self.most_bits), 2)
        index = [self.random.choice([0, 0, 1]) for _ in shape]
        text = f"x.load_tile({_shape(shape)}, {index})"
        return self.let(shape, text, lambda v: _padded_tile(v["x"], shape, index))

    def reshape(self, name, shape):
        return self.let(shape, f"{name}.reshape({_shape(shape)})", lambda v: v[name])

    def like(self, shape):
        """Some tile of this shape, if possible one that is made from an earlier tile."""
        size = math.prod(shape)
        names = [name for name, other in self.shapes.items() if math.prod(other) <= size]
        if not names or self.random.random() < 0.2:
            return self.reshape(self.load(self.split(size.bit_length() - 1, 2)), shape)
        name = self.random.choice(names[-6:])
        own = math.prod(self.shapes[name])
        if own < size:
            a, c = self.split(own.bit_length() - 1, 2)
            thin, wide = self.reshape(name, [a, 1, c]), [a, size // own, c]
            text = f"{thin}.broadcast({_shape(wide)})"
            name = self.let(wide, text, lambda v: np.broadcast_to(v[thin], wide))
        return name if self.shapes[name] == tuple(shape) else self.reshape(name, shape)

    def statement(self, depth):
        kinds = [self.binary, self.binary, self.permute, self.reduce, self.scan, self.mma]
        kinds += [
            self.half_mma,
            self.assign,
            self.extract,
            self.cat,
            self.iota,
            self.through_memory,
        ]
        if depth < 2 and self.random.random() < 0.15:
            self.nested(depth)
        else:
            self.random.choice(kinds)(*self.pick())

    def binary(self, a, shape):
        b = self.like(shape)
        choices = [("{} + {}", np.add), ("{} - {}", np.subtract), ("{} ^ {}", np.bitwise_xor)]
        text, function = self.random.choice([*choices, ("max_tile({}, {})", np.maximum)])
        self.let(shape, text.format(a, b), lambda v: function(v[a], v[b]))

    def iota(self, a, shape):
        size = math.prod(shape)
        text = f"iota({_shape([size])}).reshape({_shape(shape)}) * n.broadcast({a}.shape()) + {a}"
        text = text.replace("iota(", "iota::<i32, _>(")
        self.let(shape, text, lambda v: np.arange(size).reshape(shape) * v["n"] + v[a])

    def permute(self, a, shape):
        order = self.random.sample(range(len(shape)), len(shape))
        text = f"permute({a}, const_array!{order})"
        return self.let([shape[n] for n in order], text, lambda v: v[a].transpose(order))

    def reduce(self, a, shape):
        axis = self.random.randrange(len(shape))
        rest = (*shape[:axis], *shape[axis + 1 :]) or (1,)
        ordered = f"reduce({a}, {axis}, 0, |_, last| last)", lambda t: t.take(-1, axis)
        unordered = f"reduce({a}, {axis}, 1, |p, q| q + p)", lambda t: t.sum(axis) + 1
        text, function = self.random.choice(
            [
                (f"reduce_sum({a}, {axis})", lambda t: t.sum(axis)),
                (f"reduce_min({a}, {axis})", lambda t: t.min(axis)),
                unordered if self.commutes else ordered,
            ]
        )
        self.let(rest, text, lambda v: function(v[a]))

    def scan(self, a, shape):
        axis, way = self.random.randrange(len(shape)), self.random.choice(["Forward", "Reverse"])
        turn = (lambda t: np.flip(t, axis)) if way == "Reverse" else (lambda t: t)
        text = f"scan_sum({a}, {axis}, reverse::{way}, 0)"
        self.let(shape, text, lambda v: turn(turn(v[a]).cumsum(axis)))

    def mma(self, c, shape):
        m, n = self.split(math.prod(shape).bit_length() - 1, 2)
        k = 1 << self.random.randint(0, max(0, self.most_bits - max(m, n).bit_length() + 1))
        c, a, b = self.reshape(c, [m, n]), self.like([m, k]), self.like([k, n])
        self.let([m, n], f"mma({a}, {b}, {c})", lambda v: v[a] @ v[b] + v[c])

    def half_mma(self, c, shape):
        """On small whole numbers, so that every sum is exact."""
        m, n, k = (self.random.choice(sizes) for sizes in ([16, 32, 64], [8, 16, 32], [16, 32]))
        names = [self.like(each) for each in ([m, k], [k, n], [m, n])]
        half = self.random.choice(["f16", "bf16"])
        parts = [
            f"convert_tile::<{element}, _, _>({name} & 7i32.broadcast({name}.shape()))"
            for name, element in zip(names, (half, half, "f32"), strict=True)
        ]
        a, b, c = names
        text = f"convert_tile(mma({', '.join(parts)}))"
        self.let([m, n], text, lambda v: (v[a] & 7) @ (v[b] & 7) + (v[c] & 7))

    def extract(self, a, shape):
        part = [max(1, extent >> self.random.randint(0, 2)) for extent in shape]
        index = [self.random.randrange(x // y) for x, y in zip(shape, part, strict=True)]
        text = f"extract({a}, [{', '.join(f'scalar_to_tile({i})' for i in index)}])"
        self.let(part, text, lambda v: _padded_tile(v[a], part, index))

    def cat(self, a, shape):
        if math.prod(shape) < 1 << self.most_bits:
            b, axis = self.like(shape), self.random.randrange(len(shape))
            whole = [extent << (n == axis) for n, extent in enumerate(shape)]
            self.let(whole, f"cat({a}, {b}, {axis})", lambda v: np.concatenate([v[a], v[b]], axis))

    def through_memory(self, a, shape):
        size, other = math.prod(shape), 1 << self.random.randint(0, self.most_bits)
        flat = self.reshape(self.permute(a, shape), [size])
        self.lines.append(f"scratch.partition_mut({_shape([size])}).store({flat}, [0]);")
        self.steps.append(lambda v: v["scratch"].__setitem__(slice(size), v[flat]))
        text = f"scratch.load_tile({_shape([other])}, [0])"
        self.let([other], text, lambda v: v["scratch"][:other])

    def assign(self, a, shape):
        b = self.like(shape)
        self.lines.append(f"{a} = {a} - {b};")
        self.steps.append(lambda v: v.update({a: v[a] - v[b]}))

    def nested(self, depth):
        is_loop = self.random.random() < 0.6
        carried = [self.pick(), self.pick()]
        outer, shapes, self.steps = self.steps, dict(self.shapes), []
        self.lines.append("for _ in 0..n {" if is_loop else "if n > 1 {")
        for each in carried:
            self.statement(depth + 1)
            self.assign(*each)
        self.lines.append("}")
        inner, self.steps, self.shapes = self.steps, outer, shapes

        def step(values):
            for _ in range(values["n"] if is_loop else values["n"] > 1):
                for each in inner:
                    each(values)

        self.steps.append(step)
