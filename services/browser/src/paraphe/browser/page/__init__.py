"""Reads a page and acts on it."""
