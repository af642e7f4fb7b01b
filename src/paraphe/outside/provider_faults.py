"""Tells whether a failed call is the fault of the model's provider, or of the agent and its model."""

from typing import NamedTuple

from paraphe.contracts.agent import Cause
from paraphe.service.provider_errors import ErrorBody, is_malformed_call, is_transient, refusal_in, status_of


class ProviderFault(NamedTuple):
    """Says what the provider did, as the end of a sentence, and under which cause the trial is an error."""

    what: str
    cause: Cause = "provider"


def provider_fault(status: int, error: ErrorBody | None, names_a_model: bool) -> ProviderFault | None:
    """Returns the provider's fault in a reply, or None if the call went well or failed through the agent's fault.

    `error` is the error that the reply holds. A 404 is a fault only for a request that `names_a_model`, since an
    agent may try addresses that its server lacks. The provider's own words are not quoted, as they may hold a key.
    """
    if error and is_malformed_call(status, error):
        return None
    how = f"answered {status}"
    if status < 300:
        if error is None:
            return None
        how, status = "failed inside its reply", status_of(error)
    match refusal_in(status, error):
        case "filter":
            return None
        case "key":
            return ProviderFault(f"{how}, and refuses the agent's key", "configuration")
        case "credit":
            return ProviderFault(f"{how}, since the account's credit or quota is spent", "quota")
        case "account":
            return ProviderFault(f"{how}, and does not serve this account or this region", "configuration")
        case "model" if names_a_model:
            return ProviderFault(f"{how}, and knows no such model or address", "configuration")
        case _:
            return ProviderFault(how) if is_transient(status) else None
