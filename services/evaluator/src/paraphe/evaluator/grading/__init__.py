"""Derives a verdict from an attempt's evidence. This package uses no database and no HTTP."""
