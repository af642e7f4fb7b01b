"""Reading a page and acting on it."""
