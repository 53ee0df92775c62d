"""The back end that prints CUDA Tile C++, and leaves the threads to NVIDIA's tile assembler.

`legalize` adapts a prepared program to the rules of that language, and `generate` prints it.
"""
