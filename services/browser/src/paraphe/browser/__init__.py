"""The browser service: Chromium sessions behind a gate, read as a tree and driven over HTTP."""
