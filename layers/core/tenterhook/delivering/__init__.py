"""The worker: load, check, send, record, schedule."""
