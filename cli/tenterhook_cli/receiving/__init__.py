"""Receiving deliveries on this machine, for `demo` and `listen`."""
