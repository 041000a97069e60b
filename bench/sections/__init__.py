"""One measurement a file. Each `measure` returns its part of results.json."""
