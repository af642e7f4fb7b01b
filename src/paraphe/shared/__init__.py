"""What the services have in common: wire models, settings and HTTP plumbing."""
