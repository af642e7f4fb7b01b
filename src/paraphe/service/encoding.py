"""Decodes a file that a person or an application saved."""

import codecs

from bs4 import UnicodeDammit

_ENCODINGS = {"utf-8", "utf-16le", "utf-16be", "windows-1252"}
_EMPTY = (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def text_of(data: bytes) -> str | None:
    """Decodes a file by its byte order mark, or else as UTF-8 or Windows-1252. Returns None if it is no such text."""
    if data in _EMPTY:
        return ""
    read = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    text = read.unicode_markup or ""
    is_a_guess = read.original_encoding not in _ENCODINGS or read.contains_replacement_characters
    return None if is_a_guess or "\0" in text else text.lstrip("\ufeff")
