"""Holds the jobs that the `recording` benchmark does on each application, as scripts of clicks."""
