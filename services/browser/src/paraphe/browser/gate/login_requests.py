"""Tells the requests of a session's login from the others."""

from paraphe.contracts.browser import SessionRequest
from paraphe.contracts.operations import Operation, values_of
from paraphe.service.secrets import Secrets


class LoginRequests:
    """Recognises the login by what its steps type, and remembers the names of the calls that it made."""

    def __init__(self, session: SessionRequest, secrets: Secrets) -> None:
        self._typed = {step.text for step in session.login.steps if step.text} if session.login else set()
        self._secrets = secrets
        self._calls: set[str] = set()

    def carries_typed_text(self, operations: list[Operation]) -> bool:
        """Returns whether a request carries what a login step typed.

        This tells the login itself from a long poll, which a page may start before the login is over.
        """
        return any(_carries(operation, self._typed) for operation in operations)

    def learn_calls(self, operations: list[Operation]) -> None:
        """Remembers the name of each JSON-RPC or GraphQL call that carries a secret which a login step typed."""
        passwords = {text for text in self._typed if self._secrets.scrub(text) != text}
        self._calls |= {each.name for each in operations if each.name and _carries(each, passwords)}

    def repeats_a_call(self, operations: list[Operation]) -> bool:
        """Returns whether a request holds nothing but calls that the login made."""
        return bool(operations) and all(operation.name in self._calls for operation in operations)


def _carries(operation: Operation, texts: set[str]) -> bool:
    return any(texts.intersection(values_of(value)) for value in operation.fields.values())
