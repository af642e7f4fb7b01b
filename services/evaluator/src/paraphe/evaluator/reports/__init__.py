"""Presents a run's results to people and programs, as pages, files and plain text."""
