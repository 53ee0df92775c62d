"""Loop recovery and loop optimisations."""
