"""A handler whose lanes could wait for ever in a warp operation is refused."""

import pytest

import rs2cu

HANDLER = """fn total(x: u32) -> u32 { warp_reduce_sum(x) }
fn lane(ctx: &RingContext) -> u32 { ctx.thread_id() % 32 }
fn handle(ctx: &RingContext, n: &u32) -> u32 {
    let tid = ctx.thread_id();
    BODY
}"""
PARTED = [
    "if tid >= *n { return 0; } ctx.warp_shuffle(tid, 0)",
    "if tid < 16 { warp_ballot(0xffff_ffff, true) } else { 0 }",
    "if lane(ctx) == 3 { return 0; } total(tid)",
    "if tid > 32 { return 0; } block_reduce_sum(tid, &mut SharedArray::<u32, 4>::new())",
]
WHOLE = [
    "if *n == 0 { return 0; } total(tid)",
    "if tid >= 32 || ctx.warp_id() > *n { return 0; } total(tid)",
    "let sum = total(if tid < *n { tid } else { 0 }); if tid != 0 { return 0; } sum",
    "if tid >= 16 { return 0; } warp_shfl(0xffff, tid, 1)",
    "let on = warp_ballot(!0, tid < *n); if tid >= *n { return 0; } warp_shfl(on, tid, 0)",
    "let mut slots = SharedArray::<u32, 4>::new(); let a = block_reduce_sum(tid, &mut slots);"
    "a + block_reduce_max(tid, &mut slots)",
]


@pytest.mark.parametrize("body", PARTED)
def test_lanes_that_may_part_are_refused(body):
    with pytest.raises(rs2cu.CompileError, match="waits for the whole warp") as caught:
        rs2cu.transpile_source(HANDLER.replace("BODY", body))
    assert caught.value.line == (1 if "total" in body else 5)


@pytest.mark.parametrize("body", WHOLE)
def test_whole_warps_and_narrower_masks_are_accepted(body):
    assert "_sync(" in rs2cu.transpile_source(HANDLER.replace("BODY", body)).cuda
