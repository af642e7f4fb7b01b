"""Serves the pages in which an operator starts a task, watches it, and decides on each write."""
