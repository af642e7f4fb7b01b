"""Serves the evaluator's web pages."""
