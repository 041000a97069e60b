"""The HTTP API: routes, their access rules, and how records are shown."""
