"""Holds the benchmarks that `make bench` runs.

Two times are compared only if they were measured in turns within one run, so that both met the same load.
"""
