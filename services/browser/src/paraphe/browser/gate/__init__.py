"""Holds the gate, a proxy that decides on every request. It is the only way out of a browser session."""
