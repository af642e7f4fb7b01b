"""Tasks that an outside agent does. The gate, the operator and the trace are those of any task."""
