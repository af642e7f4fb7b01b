"""Plans runs, queues and plays their trials, and computes their numbers."""
