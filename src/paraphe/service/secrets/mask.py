"""Defines the text that stands in place of a secret."""

import re

MASK = "••••••"
SHORTEST_SECRET = 6
"""A shorter value is likely an ordinary word, and masking it wherever it appears would garble the text."""

ANY_MASK = re.compile(f"{MASK}[⁰¹²³⁴⁵⁶⁷⁸⁹]*")
"""This matches a mask, with the number that tells one secret from another in a stored row."""
