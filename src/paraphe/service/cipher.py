"""Makes the cipher with which a service encrypts the secrets that it stores."""

import base64
import hashlib

from cryptography.fernet import Fernet

from paraphe.service.settings import Settings


def cipher_of(settings: Settings, service: str) -> Fernet:
    key = hashlib.sha256(settings.secret(service, "seal").encode()).digest()
    return Fernet(base64.urlsafe_b64encode(key))
