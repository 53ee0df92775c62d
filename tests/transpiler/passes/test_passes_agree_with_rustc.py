"""Programs in which a careless optimisation would change the answer."""

import pytest

from support.oracle import assert_matches_rustc, needs_rustc

pytestmark = needs_rustc

ALIASES = """
use core::cell::Cell;
#[derive(Clone, Copy)] struct Node<'a> { value: u64, next: Option<&'a Node<'a>> }
fn bump(x: &mut u64) -> u64 { *x += 1; *x }
#[kernel]
pub fn run(input: &[u64], output: &mut [u64]) {
    let mut pair = (input[0], input[1]);
    pair = (pair.1, pair.0 + pair.1);
    output[0] = pair.0 * 100 + pair.1;
    let (mut x, mut y) = (1, 2);
    let chosen = if input[0] > 2 { &mut x } else { &mut y };
    *chosen += 10;
    output[1] = x * 100 + y;
    let cell = Cell::new(input[2]);
    let before = cell.get();
    (|| cell.set(cell.get() * 3))();
    output[2] = before * 100 + cell.get();
    output[3] = output[2] + bump(&mut output[2]) * 1000 + output[2];
    let last = Node { value: 7, next: None };
    let mut node = Node { value: input[0], next: Some(&last) };
    while let Some(next) = node.next { output[4] += node.value; node = *next; }
    output[5] = node.value;
    let mut rest = &input[..];
    while let [head, tail @ ..] = rest { output[6] = output[6] * 10 + head; rest = tail; }
    let mut at = 0;
    let slot = &raw mut output[7 + at];
    at += 1;
    unsafe { *slot = at as u64 };
    let mut held = None;
    for &v in input { if let Some(old) = held.replace(v) { output[9] = output[9] * 10 + old } }
    let grid = [[1u64, 2], [3, 4]];
    output[10] = unsafe { *grid.as_ptr().cast::<u64>().add(input[1] as usize % 4) };
    let rows = [[input[0], input[1]], [input[2], 9]];
    let flat = input[1] as usize;
    output[11] = rows.as_flattened()[flat] * 10 + unsafe { *(&raw const rows[0][0]).add(flat) };
    output[12] = rows.as_flattened().iter().fold(0, |digits, x| digits * 10 + x);
}
"""

LOOPS = """
#[kernel]
pub fn run(input: &[u64], output: &mut [u64]) {
    let (low, high) = (input[0] as u8, input[1] as u8);
    for i in low..=high { if i % 3 == 0 { continue } output[0] += i as u64; }
    output[1] = (low as i8..=high as i8).fold(0, |n, i| n * 3 + i as u64);
    for i in (low..high).step_by(100) { output[2] = output[2] * 1000 + i as u64; }
    let mut shared = input.iter();
    for _ in 0..2 { for x in shared.by_ref() { output[3] += x; if x % 2 == 0 { break } } }
    output[4] = shared.len() as u64;
    'outer: loop {
        for i in 0..300 { if i > input[0] { output[5] = i; break 'outer } }
        output[5] = 300;
        break;
    }
    for (i, (x, j)) in input.iter().filter(|x| **x != 5).zip(3u64..).enumerate() {
        if *x == 255 { continue }
        output[6] += i as u64 * j;
    }
    let mut half = low as i8;
    for _ in 0..9 { output[7] += (half < 0) as u64; half >>= 1; }
    let mut end = 3;
    for i in 0..end { end += 1; output[8] += i + end; }
    for stride in [1, 2, usize::MAX - 1, usize::MAX] {
        for x in input.iter().skip(2).step_by(stride) { output[11] = output[11] * 7 + x }
    }
    let mut values = [input[0], input[1], 3].into_iter();
    values.next();
    values.as_mut_slice()[1] += 1;
    output[12] = values.clone().chain(values).fold(0, |n, x| n * 300 + x);
    output[9] = input.iter().position(|&x| x > 200).map_or(77, |at| at as u64);
    output[10] = input[input[0].wrapping_sub(250).min(3) as usize];
}
"""


@pytest.mark.parametrize(
    ("source", "inputs"),
    [
        (ALIASES, [[1, 2, 3], [5, 3, 8]]),
        (LOOPS, [[250, 255, 4], [0, 127, 5, 6], [200, 3, 1, 2], [255, 255, 255]]),
    ],
    ids=["aliases", "loops"],
)
def test_agrees(source, inputs, device):
    assert_matches_rustc(source, *inputs, device=device)
