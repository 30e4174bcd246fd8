"""Which servers' certificates are trusted."""

from copy import copy
from datetime import timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.ec import SECP256R1, generate_private_key
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    load_pem_private_key,
)
from django.utils import timezone

from tests.lab.kubernetes import CERTIFICATE
from tests.lab.proxy import Proxy


def test_an_intermediate_may_be_the_only_authority(kube, connect, poll, tmp_path):
    root = issued("CN=root")
    intermediate = issued("CN=intermediate", by=root)
    certificate, key = issued("CN=server", by=intermediate, address="127.0.0.1")
    (tmp_path / "server.crt").write_text(certificate + intermediate[0])
    (tmp_path / "server.key").write_text(key)
    front = copy(kube)
    front.ca_file = tmp_path / "server.crt"
    with Proxy(front) as proxy:
        assert poll(connect(proxy, ca_certificate=intermediate[0]), "events").state == "ok"
        stranger = connect(proxy, "other", ca_certificate=issued("CN=intermediate", by=root)[0])
        assert poll(stranger, "events").state == "unreachable"


def issued(subject, by=None, address=None):
    """Return a certificate and its key in PEM: a server's if it has an address, or else a CA's."""
    key, name = generate_private_key(SECP256R1()), x509.Name.from_rfc4514_string(subject)
    issuer = x509.load_pem_x509_certificate(by[0].encode()).subject if by else name
    signer = load_pem_private_key(by[1].encode(), None) if by else key
    start, end = (timezone.now() + timedelta(days) for days in (-1, 1))
    draft = x509.CertificateBuilder(issuer, name, key.public_key(), 1, start, end)
    draft = draft.add_extension(x509.BasicConstraints(not address, None), critical=True)
    if address:
        names = x509.SubjectAlternativeName([x509.IPAddress(ip_address(address))])
        draft = draft.add_extension(names, critical=False)
    return (
        draft.sign(signer, SHA256()).public_bytes(Encoding.PEM).decode(),
        key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode(),
    )


def test_tls_is_verified_unless_switched_off(kube, connect, poll):
    for name, authority in (("system", ""), ("wrong", CERTIFICATE)):
        source = poll(connect(kube, name, ca_certificate=authority), "events")
        assert (source.state, "Check the CA certificate" in source.error) == ("unreachable", True)
    assert poll(connect(kube, ca_certificate="", verify_tls=False), "events").state == "ok"
