"""The tile compiler, which lowers a kernel that is written on whole tiles.

`ops` defines the tile operations, and `prepare` brings a kernel into the form that a back end
takes. Those two and the analyses beside them know nothing of threads, and never import a back end:
`simt` distributes tiles over the threads of a block, and `cuda_tile` prints CUDA Tile C++.
"""
