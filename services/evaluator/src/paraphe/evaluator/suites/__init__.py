"""Reads and checks suite and target files, and turns them into tasks."""
