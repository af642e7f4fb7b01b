"""A slot, served on loopback to the browser of a person who records a task."""
