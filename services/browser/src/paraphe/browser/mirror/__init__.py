"""Holds the mirror, which serves a slot on loopback to the browser of a person who records a task."""
