"""These settings say how people sign in: by password, with a lockout, or by single sign-on."""

from datetime import timedelta

from dashboard.config import environment
from dashboard.config.environment import env

ADMIN_PASSWORD = env.str("WATCHKEEPER_ADMIN_PASSWORD", "")
# If this is on, a cluster with no group is seen only by admins.
REQUIRE_GROUP = env.bool("WATCHKEEPER_REQUIRE_GROUP", False)

AUTH_USER_MODEL = "dashboard.User"
LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "fleet"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "UserAttributeSimilarity")
]
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]

# The peer's address is used, as a forwarded one can be made up. Behind a proxy all peers share
# one address, so a lockout then applies to the username everywhere.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_RESET_ON_SUCCESS = True
AXES_DISABLE_ACCESS_LOG = True  # nothing would prune it
AXES_ENABLE_ADMIN = False  # it would list logs that aren't kept
AXES_LOCKOUT_TEMPLATE = "access/locked.html"
AXES_SENSITIVE_PARAMETERS: list[str] = []  # the log says who was locked out; never a password

OIDC_ISSUER, OIDC_CLIENT_ID = environment.oidc_client()
OIDC_CLIENT_SECRET = env.str("WATCHKEEPER_OIDC_CLIENT_SECRET", "").strip()
OIDC_SCOPES = environment.items("WATCHKEEPER_OIDC_SCOPES", "profile,email")
OIDC_GROUPS_CLAIM = env.str("WATCHKEEPER_OIDC_GROUPS_CLAIM", "") or "groups"
OIDC_ADMIN_GROUPS = environment.items("WATCHKEEPER_OIDC_ADMIN_GROUPS")
OIDC_ALLOWED_GROUPS = environment.items("WATCHKEEPER_OIDC_ALLOWED_GROUPS")
