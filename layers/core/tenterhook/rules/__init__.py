"""Decisions, as pure functions over plain values."""
