"""Rewrites requests and answers, so that the slot seems to be reached directly and the mirror seems to be the slot."""

import re

from paraphe.browser.gate.proxy import Headers

# An answer is rewritten, so it must come whole and uncompressed.
_NOT_ASKED = {b"accept-encoding", b"if-none-match", b"if-modified-since", b"range"}
_NOT_PASSED_ON = {
    b"content-length",
    b"transfer-encoding",
    b"content-security-policy",
    b"strict-transport-security",
}
_COOKIE_DOMAIN = re.compile(rb";\s*domain=[^;]*", re.I)
_TEXT_TYPES = re.compile(r"text/|json|javascript|xml")
_HEAD = re.compile(rb"<head(\s[^>]*)?>|<!doctype[^>]*>(?![\s\S]*<head[\s>])", re.I)


class Rewriter:
    """Swaps the slot's origin and the mirror's address in headers and bodies."""

    def __init__(self, origin: str, address: str, script_path: str) -> None:
        self._origin, self._address = origin.encode(), address.encode()
        self._script = f'<script src="{script_path}"></script>'.encode()

    def toward_slot(self, headers: Headers) -> Headers:
        return [
            (name, value.replace(self._address, self._origin))
            for name, value in headers
            if name not in _NOT_ASKED
        ]

    def toward_browser(self, headers: Headers) -> Headers:
        return [
            (name, _COOKIE_DOMAIN.sub(b"", value) if name.lower() == b"set-cookie" else self._mirrored(value))
            for name, value in headers
            if name.lower() not in _NOT_PASSED_ON
        ]

    def body(self, body: bytes, kind: str, is_document: bool) -> bytes:
        """Returns an answer's body with the mirror's address in it. An HTML page also gets the recorder's script."""
        if not (body and _TEXT_TYPES.search(kind)):
            return body
        body = self._mirrored(body)
        if not (is_document and "html" in kind):
            return body
        head = _HEAD.search(body)
        start = head.end() if head else 0
        return body[:start] + self._script + body[start:]

    def unmirrored(self, content: bytes) -> bytes:
        """Returns a text that a page built as it would be without the mirror. Other content is left as it is."""
        return content if b"\0" in content else content.replace(self._address, self._origin)

    def _mirrored(self, text: bytes) -> bytes:
        """Replaces the slot's origin by the mirror's address, also where the slashes are escaped, as JSON often does."""
        for slash in (b"/", rb"\/"):
            whole_origin = re.escape(self._origin.replace(b"/", slash)) + rb"(?![\w.:-])"
            text = re.sub(whole_origin, self._address.replace(b"/", slash.replace(b"\\", b"\\\\")), text)
        return text
