"""The contract between the compiler and the runtime, as plain data."""
