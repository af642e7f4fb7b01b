"""The only way out of a session: a proxy that decides on every request."""
