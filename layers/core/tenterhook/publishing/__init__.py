"""Accepting events, and starting their deliveries."""
