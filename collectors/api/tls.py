"""Clusters with the same certificates share one TLS context. The system's CAs are slow to load."""

import ssl
from hashlib import sha256
from pathlib import Path
from weakref import WeakValueDictionary

from kubernetes.client import Configuration

_in_use: WeakValueDictionary[object, ssl.SSLContext] = WeakValueDictionary()


def tls_context(configuration: Configuration) -> ssl.SSLContext:
    """Return the same object for as long as the configuration's files have the same contents."""
    files = configuration.ssl_ca_cert, configuration.cert_file, configuration.key_file
    contents = (file and sha256(Path(file).read_bytes()).digest() for file in files)
    key = (configuration.verify_ssl, *contents)
    return _in_use.get(key) or _in_use.setdefault(key, _new_context(configuration))


def _new_context(configuration: Configuration) -> ssl.SSLContext:
    tls = ssl.create_default_context(cafile=configuration.ssl_ca_cert)
    if configuration.cert_file:
        tls.load_cert_chain(configuration.cert_file, configuration.key_file, password="")
    # As kubectl does, accept a CA that lacks some extensions, or that is only an intermediate.
    tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
    tls.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    tls.check_hostname = configuration.verify_ssl
    return tls
