"""The agent service: a model drives a browser session, and an operator signs each write."""
