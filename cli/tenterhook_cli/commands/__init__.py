"""One module for each command or group. Each imports heavy libraries only when it runs."""
