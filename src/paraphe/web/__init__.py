"""Holds what the console and the reports share: the page frame, the login, the translations and the view of a trace."""
