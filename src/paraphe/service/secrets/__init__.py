"""Recognises secrets and masks them. No other package keeps a list of secret names or a way to mask.

`Secrets` masks what a browser session reports while an agent works. It is cautious, because a masked field is hidden
from the operator. `Masker` masks what is kept afterwards, such as reports, recordings and logs. No decision depends on
those, so it goes further.
"""

from paraphe.service.secrets.environment import secrets_in_command, secrets_in_environment, with_variable_names
from paraphe.service.secrets.mask import ANY_MASK, MASK, SHORTEST_SECRET
from paraphe.service.secrets.masker import Masker
from paraphe.service.secrets.names import is_flag_or_date, is_form_token, is_likely_secret_name, is_secret_name
from paraphe.service.secrets.session import Secrets
from paraphe.service.secrets.shapes import is_token_like, mixes_letters_and_digits

__all__ = [
    "ANY_MASK",
    "MASK",
    "SHORTEST_SECRET",
    "Masker",
    "Secrets",
    "is_flag_or_date",
    "is_form_token",
    "is_likely_secret_name",
    "is_secret_name",
    "is_token_like",
    "mixes_letters_and_digits",
    "secrets_in_command",
    "secrets_in_environment",
    "with_variable_names",
]
