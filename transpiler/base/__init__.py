"""Source files, diagnostics and options, which every stage shares."""
