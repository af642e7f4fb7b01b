"""Runs: their records, their queue, and the worker that plays their trials."""
