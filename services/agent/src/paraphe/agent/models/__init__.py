"""Holds the adapters of the models that can drive the loop, which share one interface."""
