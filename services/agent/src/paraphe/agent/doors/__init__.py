"""Runs the tasks that an outside agent does. They use the same gate, operator and trace as any other task."""
