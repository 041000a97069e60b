"""The `tenterhook` command and the local stack."""
