"""Runs a Rust kernel on each chunk of a Dask array, on a local cluster of processes.

It needs `pip install 'dask[array,distributed]'`. The kernel travels as a pickle that holds its
Rust, and each worker builds it once, for its GPU or else for the CPU.
"""

import argparse
from typing import Any

import dask.array as da
import numpy as np
from dask.distributed import Client, LocalCluster

import rs2cu

SOURCE = """
use cuda_device::{DisjointSlice, kernel, thread};

/// How many steps of the Collatz map take each number to 1.
#[kernel]
pub fn collatz(starts: &[u64], mut steps: DisjointSlice<u32>) {
    let index = thread::index_1d();
    let i = index.get();
    if let Some(count) = steps.get_mut(index) {
        let mut n = starts[i];
        while n > 1 {
            n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
            *count += 1;
        }
    }
}
"""


def on_chunk(starts: Any, kernel: rs2cu.Kernel) -> Any:
    """A CuPy chunk gives a CuPy result, which stays on its worker's GPU."""
    steps = np.zeros_like(starts, dtype=np.uint32, order="C")
    kernel.launch(starts, steps, threads=starts.size)
    return steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto", help="auto, cpu or cuda")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--count", type=int, default=1_000_000)
    arguments = parser.parse_args()

    kernel = rs2cu.load_source(SOURCE, device=arguments.device)["collatz"]
    starts = da.arange(arguments.count, dtype=np.uint64, chunks=-(-arguments.count // 8))
    steps = starts.map_blocks(on_chunk, kernel=kernel, meta=np.empty(0, np.uint32))
    cluster = LocalCluster(
        host="127.0.0.1", n_workers=arguments.workers, threads_per_worker=1, dashboard_address=None
    )
    with cluster, Client(cluster) as client:
        start, longest = client.gather(client.compute([steps.argmax(), steps.max()]))
    print(f"Below {arguments.count}, {start} takes the most steps: {longest}")


if __name__ == "__main__":
    main()
