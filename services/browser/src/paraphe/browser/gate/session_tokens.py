"""Tells which fields of a request hold the session's own token, such as the one that guards against CSRF."""

from paraphe.browser.gate.changes import Trigger
from paraphe.browser.gate.page_view import Values
from paraphe.browser.gate.proxy import Request
from paraphe.service.secrets import is_flag_or_date, is_form_token, mixes_letters_and_digits


class SessionTokens:
    """Recognises a token by two things together: the page held it hidden from the first, and it names no record.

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
        cookies = {cookie.partition("=")[2] for cookie in request.header("cookie").split(";")}
        return {
            name
            for name, values in sent.items()
            if all(self._is_token(name.lstrip("?"), value, cookies, trigger) for value in values)
        }

    def _is_token(self, name: str, value: str, cookies: set[str], trigger: Trigger) -> bool:
        is_random = mixes_letters_and_digits(value)
        if is_random and value in cookies:
            return True
        if is_flag_or_date(value) or not (name in self._names or is_form_token(name)):
            return False
        # A script may copy the token from a <meta> tag, or from another form of the page.
        return (name, value) in trigger.hidden or (is_random and value in {text for _, text in trigger.hidden})

    def find_unverified(self, sent: Values, trigger: Trigger) -> set[str]:
        """Returns the fields that look like a token which only a script or a link held, so that nothing confirms it."""
        in_page = {name for name, _ in trigger.hidden} | (trigger.form.first.keys() if trigger.form else set())
        return {
            name
            for name, values in sent.items()
            if is_form_token(name) and name not in in_page and all(map(mixes_letters_and_digits, values))
        }
