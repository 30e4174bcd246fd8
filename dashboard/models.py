"""Django looks here for the app's models, which are defined in `access`."""

from dashboard.access.models import Token, User

__all__ = ["Token", "User"]
