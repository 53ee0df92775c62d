"""The tile compiler, which lowers a kernel that is written on whole tiles.

`ops` defines the tile operations, and `prepare` brings a kernel into the form that a back end
takes. Those two and the analyses beside them know nothing of threads, and never import `simt`, the
back end that distributes tiles over the threads of a block.
"""
