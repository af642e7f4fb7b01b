"""What crosses a boundary: the wire models and clients of each API, the actions and the target."""
