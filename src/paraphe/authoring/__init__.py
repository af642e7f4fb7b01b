"""Writes targets, tasks and attacks from what an application is seen to do. No model is called."""
