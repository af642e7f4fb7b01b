"""Reads values out of French and English prose."""
