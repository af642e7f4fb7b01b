"""What the console and the reports share: the page frame and the login."""
