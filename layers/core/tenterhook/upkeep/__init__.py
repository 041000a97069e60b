"""Work that no request waits for: chores, cleanup, and recovery from our own faults."""
