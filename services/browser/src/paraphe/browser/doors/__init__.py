"""Holds the CDP door, through which an outside agent drives a Chromium of its own behind the gate."""
