"""The host's side of a ring kernel: its queues, its bindings and the thread that launches it."""
