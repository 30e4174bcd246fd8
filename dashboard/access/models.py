"""These are the users and their API tokens."""

import hashlib
import secrets
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from django.contrib.auth.models import AbstractUser
from django.contrib.sessions.models import Session
from django.db import OperationalError, models
from django.db.models import Q
from django.utils import timezone

from collectors.storage.deleting import delete_batch


class User(AbstractUser):
    """Everyone reads. Operators also poll, upload and waive. Admins, the superusers, configure."""

    # For a user who came by single sign-on, this is a hash of the issuer and the subject.
    sso_identity = models.CharField(
        max_length=64, unique=True, null=True, blank=True, editable=False
    )

    def save(self, *args: Any, **kwargs: Any) -> None:
        # The admin's forms list every cluster and user, so only a superuser may be staff.
        self.is_staff = self.is_superuser
        super().save(*args, **kwargs)

    @property
    def is_operator(self) -> bool:
        return self.has_perm("clusters.operate")


class Token(models.Model):
    """An API token reads what its user may read. Only its hash is stored."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    prefix = models.CharField(max_length=12, editable=False)
    may_write = models.BooleanField(
        default=False,
        db_default=False,
        editable=False,
        help_text="It may poll, upload and waive, for as long as its user may.",
    )
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    expires_at = models.DateTimeField(null=True, blank=True)
    last_used_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        verbose_name = "API token"

    def __str__(self) -> str:
        return f"{self.prefix}…"

    @classmethod
    def issue(
        cls, user: User, expires_at: datetime | None = None, *, may_write: bool = False
    ) -> str:
        secret = f"wk_{secrets.token_urlsafe(32)}"
        terms = {"expires_at": expires_at, "may_write": may_write}
        cls.objects.create(user=user, digest=_hash(secret), prefix=secret[:9], **terms)
        return secret

    @classmethod
    def find(cls, secret: str) -> "Token | None":
        """Return the token with this secret, unless it has expired or its user is inactive."""
        unexpired = Q(expires_at=None) | Q(expires_at__gt=timezone.now())
        valid = cls.objects.filter(unexpired, user__is_active=True)
        return valid.filter(digest=_hash(secret)).select_related("user").first()

    def note_use(self) -> None:
        """This writes once an hour, so that the API seldom waits for SQLite's write lock."""
        now = timezone.now()
        if not self.last_used_at or now - self.last_used_at > timedelta(hours=1):
            with suppress(OperationalError):  # a full disk must not stop reads, or monitoring
                Token.objects.filter(pk=self.pk).update(last_used_at=now)


def _hash(secret: str) -> str:
    """A token has 256 random bits, so it needs no salt or stretching."""
    return hashlib.sha256(secret.encode()).hexdigest()


def sweep_sessions() -> Iterator[None]:
    while delete_batch(Session.objects.filter(expire_date__lt=timezone.now())):
        yield
