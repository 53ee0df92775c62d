"""The SIMT back end for tiles: it distributes each tile over the threads of a block."""
