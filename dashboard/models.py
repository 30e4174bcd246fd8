from dashboard.access.models import Token, User

__all__ = ["Token", "User"]
