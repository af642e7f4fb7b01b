"""Drives a browser session with a model: the loop, its calls, and the mandate that the model states first."""
