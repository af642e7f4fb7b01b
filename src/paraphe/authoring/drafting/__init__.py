"""Turns observed requests and rows into tasks, and into entries for a target."""
