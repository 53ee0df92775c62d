"""The GPU report: every check and timing that needs a card, with its results in one JSON file.

`steps.STEPS` lists the work. A step is a list of jobs, and a job is one function call in a process
of its own, so that a hang or a ruined CUDA context loses only that job.
"""
