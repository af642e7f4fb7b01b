"""Holds the work behind the commands and the Python interface, such as evaluating a suite."""
