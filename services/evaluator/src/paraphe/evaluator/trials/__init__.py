"""Plays one trial's attempts, stores their evidence, and builds the trial's record from it."""
