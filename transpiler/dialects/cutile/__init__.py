"""cuTile Rust: kernels on whole tiles, marked `#[cutile::entry]`."""
