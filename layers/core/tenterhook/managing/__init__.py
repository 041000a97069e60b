"""What callers change through the API: principals, event types, endpoints, replays."""
