"""Implements the agent service, in which a model drives a browser session and an operator approves its writes."""
