"""Tells which fields of a request hold the session's own token, such as the one that guards against CSRF."""

from urllib.parse import unquote

from paraphe.browser.gate.changes import Trigger
from paraphe.browser.gate.page_view import Values
from paraphe.browser.gate.proxy import Request
from paraphe.service.secrets import is_flag_or_date, is_form_token, is_token_like, mixes_letters_and_digits


class SessionTokens:
    """Recognises a token by two things together: the session held it hidden from the first, and it names no record.

    A hidden field may just as well be a record's key. So it must also repeat a cookie, have been in the login form,
    or be known as a token by the policy or by the name that web frameworks give it.
    """

    def __init__(self, secret_fields: list[str]) -> None:
        self._names = set(secret_fields)

    def learn_from_login(self, sent: Values, trigger: Trigger) -> None:
        """Remembers the random hidden fields that a login sends. No record has been opened yet, so they name none."""
        for name, values in sent.items():
            if len(values) == 1 and mixes_letters_and_digits(values[0]) and (name, values[0]) in trigger.hidden:
                self._names.add(name)

    def find(self, sent: Values, request: Request, trigger: Trigger) -> set[str]:
        """Returns the names of the sent fields that hold the session's own token, as the page first held it."""
        pairs = (cookie.strip().partition("=") for cookie in request.header("cookie").split(";"))
        cookies = {(name, unquote(value)) for name, _, value in pairs}
        in_page = {(name, value) for name, value in trigger.hidden | cookies if self._is_token(name, value)}
        # A script may copy a token from a <meta> tag, a cookie or another form, and send it under another name.
        copies = {value for _, value in in_page if is_token_like(value)}
        copies |= {value for _, value in cookies if mixes_letters_and_digits(value)}
        return {
            name
            for name, values in sent.items()
            if _may_be_a_token(name, sent, trigger)
            and all((name.lstrip("?"), value) in in_page or value in copies for value in values)
        }

    def find_unverified(self, sent: Values, trigger: Trigger) -> set[str]:
        """Returns the fields that look like a token which only a script or a link held, so that nothing confirms it."""
        in_page = {name for name, _ in trigger.hidden}
        return {
            name
            for name, values in sent.items()
            if name not in in_page
            and _may_be_a_token(name, sent, trigger)
            and all(is_token_like(value) and self._is_token(name.lstrip("?"), value) for value in values)
        }

    def _is_token(self, name: str, value: str) -> bool:
        if is_form_token(name):
            return not (is_flag_or_date(value) or value.isdecimal())
        return name in self._names and mixes_letters_and_digits(value)


def _may_be_a_token(name: str, sent: Values, trigger: Trigger) -> bool:
    """Returns whether a field could hold a token.

    It could not if the agent entered it or could have, or if PHP would add it to another field's list.
    """
    seen = trigger.form.first.get(name) if trigger.form else None
    is_entered = any(entry.value in sent[name] for entry in trigger.entries)
    stem = name.partition("[")[0]
    joins_a_list = stem != name and (stem in sent or f"{stem}[]" in sent)
    return not (is_entered or joins_a_list or (seen and seen.kind != "hidden"))
