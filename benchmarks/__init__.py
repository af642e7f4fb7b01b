"""`make bench`. Times are compared only within one interleaved run."""
