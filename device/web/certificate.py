"""The device's own TLS certificate."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from facelatch.models.files import replacing

LIFE = timedelta(days=820)  # Apple's devices refuse more than 825
RENEW_WITHIN = timedelta(days=60)


def own_certificate(home: Path, names: Iterable[str]) -> Path:
    """A file with the key and the certificate. It is renewed at start-up when near its end."""
    path, now = home / "tls.pem", datetime.now(timezone.utc)
    with suppress(OSError, ValueError):
        ends = x509.load_pem_x509_certificate(path.read_bytes()).not_valid_after_utc
        if now + RENEW_WITHIN < ends:
            return path
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "facelatch")])
    alternatives = [x509.DNSName(name) for name in names if name.isascii()]
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + LIFE)
        .add_extension(x509.SubjectAlternativeName(alternatives), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    with replacing(path) as draft:
        draft.write_bytes(private + certificate.public_bytes(pem))
    return path


def fingerprint(path: Path) -> str:
    return x509.load_pem_x509_certificate(path.read_bytes()).fingerprint(hashes.SHA256()).hex(":")
