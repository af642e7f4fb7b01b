"""The operator's pages: give a task, watch it, decide on each write."""
