"""Makes the gate's TLS contexts. The gate ends TLS itself, so it verifies the application in Chromium's place."""

import ssl
import tempfile
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from paraphe.service.errors import ServiceError


@cache
def toward_chromium() -> ssl.SSLContext:
    """Returns the server context. One throwaway certificate serves every host, as sessions ignore certificate errors."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=paraphe-gate")
    now = datetime.now(UTC)
    certificate = x509.CertificateBuilder(
        name, name, key.public_key(), x509.random_serial_number(), now, now + timedelta(days=365)
    ).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with tempfile.NamedTemporaryFile() as file:
        file.write(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
        file.write(certificate.public_bytes(pem))
        file.flush()
        context.load_cert_chain(file.name)
    return context


def toward_application(ca_file: Path | None) -> ssl.SSLContext:
    """Returns the client context, which trusts the system's authorities and those in `ca_file`."""
    context = ssl.create_default_context()
    if ca_file:
        try:
            context.load_verify_locations(ca_file)
        except OSError as error:
            raise ServiceError(f"PARAPHE_CA_FILE ({ca_file}) is not a readable PEM file: {error}") from error
        # From Python 3.13 the default refuses a CA with no key usage, which is what `openssl req -x509` makes.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
