"""The evaluator's web pages."""
