"""Suite and target files: how they are read, checked and turned into tasks."""
