"""Runs copies of the user's application on this machine, each on a clone of its adopted database."""
