"""Uses an application through the agent's browser, with no model: logging in, touring and replaying."""
