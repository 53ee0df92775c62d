"""What marks a kernel in each Rust GPU toolchain, and how it takes its parameters."""
