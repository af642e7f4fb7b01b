"""Runs outside agents: one process for each trial, started here and never by a service."""
