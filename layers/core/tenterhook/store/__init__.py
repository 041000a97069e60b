"""The table. Only this package knows its keys and indexes."""
