"""Getting one POST to a receiver safely: URL guard, pinned connection, deadline, redirects."""
