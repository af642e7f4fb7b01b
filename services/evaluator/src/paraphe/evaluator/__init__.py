"""The evaluator service seeds a slot, dispatches a task, and grades it from the database's state."""
