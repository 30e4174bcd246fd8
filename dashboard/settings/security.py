"""These settings hold the signing key, the allowed hosts, and what browsers are told to enforce."""

from csp.constants import NONE, SELF
from django.http.request import split_domain_port

from dashboard.config import datafolder, environment
from dashboard.config.environment import env

SECRET_KEY = env.str("WATCHKEEPER_SECRET_KEY", "") or datafolder.secret_key()

ALLOWED_HOSTS = environment.items("WATCHKEEPER_ALLOWED_HOSTS", ".localhost,127.0.0.1,[::1]")
if URL := environment.origin("WATCHKEEPER_URL"):
    ALLOWED_HOSTS.append(split_domain_port(URL.netloc)[0])
    CSRF_TRUSTED_ORIGINS = [f"{URL.scheme}://{URL.netloc}"]
if URL and URL.scheme == "https":  # `serve` speaks plain HTTP, so a proxy ends TLS
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = ["^metrics$"]  # Prometheus calls the pod, not the proxy
    SECURE_HSTS_SECONDS = 31_536_000
    SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    SILENCED_SYSTEM_CHECKS = ["security.W021"]  # HSTS preloading is for a domain's owner to choose

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:"],
        "base-uri": [NONE],
        "object-src": [NONE],
        "frame-ancestors": [NONE],
        "form-action": [SELF],
    }
}
