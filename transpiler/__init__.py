"""The compiler: Rust source in, CUDA C++ out."""
