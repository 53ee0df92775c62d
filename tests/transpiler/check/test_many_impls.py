"""A trait with many impls is searched by an index, which must lose none of them."""

import numpy as np

import rs2cu
from rs2cu.transpiler.check import traits

COUNT = 60
STRUCTS = "".join(f"struct S{n}; impl T for S{n} {{ const N: u32 = {n}; }}" for n in range(COUNT))
SOURCE = f"""
trait T {{ const N: u32; }}
trait Named {{ type Is; }}
struct Late; struct Hidden; struct Wrap<A>(A);
{STRUCTS}
impl Named for u8 {{ type Is = Hidden; }}
impl T for <u8 as Named>::Is {{ const N: u32 = 100; }}
impl<A: T> T for Wrap<A> {{ const N: u32 = A::N + 200; }}
impl<A: T> T for &A {{ const N: u32 = A::N + 300; }}
impl T for host_only::Thing {{ const N: u32 = 0; }}
fn of<A: T>(_: A) -> u32 {{ A::N }}
#[kernel] fn k(out: &mut [u32]) {{
    out[0] = {" + ".join(f"of(S{n})" for n in range(COUNT))};
    out[1] = of(Hidden);
    out[2] = of(&Wrap(S7));
    impl T for Late {{ const N: u32 = 400; }}
    out[3] = of(Late);
}}"""


def test_each_goal_finds_its_impl_among_few_candidates(monkeypatch):
    monkeypatch.setenv("RS2CU_TRANSLATION_CACHE", "0")
    tried, could_match = [], traits.could_match
    monkeypatch.setattr(traits, "could_match", lambda *two: tried.append(0) or could_match(*two))
    out = np.zeros(4, np.uint32)
    rs2cu.load_source(SOURCE, device="cpu")["k"](1, 1, (out,))
    assert out.tolist() == [sum(range(COUNT)), 100, 507, 400]
    assert 0 < len(tried) < COUNT * COUNT
