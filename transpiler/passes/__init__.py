"""The optimizer. `pipeline.py` gives the order of the passes."""
