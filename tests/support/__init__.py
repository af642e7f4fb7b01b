"""Holds what the tests and benchmarks share: a real stack, loopback sites, and stand-ins for the models."""
