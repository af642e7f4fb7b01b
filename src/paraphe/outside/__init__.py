"""Runs outside agents. Each trial gets one process, which the user's command starts and a service never does."""
