"""The browser service runs Chromium sessions behind a gate. Callers read and drive their pages over HTTP."""
