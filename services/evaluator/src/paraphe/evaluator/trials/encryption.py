"""Encrypts what may hold a secret: a run's files, and its evidence, which is kept unmasked."""

import zlib

from cryptography.fernet import InvalidToken

from paraphe.evaluator.grading.evidence import Evidence
from paraphe.service.cipher import cipher_of
from paraphe.service.errors import InputError
from paraphe.service.settings import Settings


class Seal:
    """Encrypts (`close`) and decrypts (`open`) with the evaluator's key."""

    def __init__(self, settings: Settings) -> None:
        self._fernet = cipher_of(settings, "evaluator")

    def close(self, content: bytes) -> bytes:
        return self._fernet.encrypt(content)

    def open(self, sealed: bytes, what: str) -> bytes:
        try:
            return self._fernet.decrypt(sealed)
        except InvalidToken:
            raise InputError(
                f"This run's {what} cannot be opened: the evaluator's secrets have changed."
            ) from None

    def close_evidence(self, evidence: Evidence) -> bytes:
        return self.close(zlib.compress(evidence.model_dump_json(exclude_defaults=True).encode(), 1))

    def open_evidence(self, sealed: bytes) -> Evidence:
        return Evidence.model_validate_json(zlib.decompress(self.open(sealed, "evidence")))
