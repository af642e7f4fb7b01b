"""Makes a name unique by numbering it."""

from collections.abc import Container
from itertools import count


def unused_name(name: str, taken: Container[str], separator: str = "_") -> str:
    """Returns the name if it is free. Otherwise it adds the separator and the first free number, from 2."""
    if name not in taken:
        return name
    return next(each for number in count(2) if (each := f"{name}{separator}{number}") not in taken)
