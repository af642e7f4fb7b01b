"""From evidence to a verdict. Pure: no database and no HTTP."""
