"""The three criteria, checked by code. No I/O here."""
