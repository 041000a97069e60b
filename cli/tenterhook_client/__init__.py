"""A client for Tenterhook."""
