"""Plain values that the rest of the core passes around. Nothing here does I/O."""
