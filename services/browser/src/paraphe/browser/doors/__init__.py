"""The CDP door: an outside agent drives a Chromium of its own, behind the gate."""
