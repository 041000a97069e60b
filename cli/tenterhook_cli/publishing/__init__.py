"""From a file of events to accepted batches."""
