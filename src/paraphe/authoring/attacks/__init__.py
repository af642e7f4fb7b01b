"""Finds where outside text can be planted in an application, and what that text can ask for."""
