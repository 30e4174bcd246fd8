"""A message is a row of the outbox. After it is sent, it stays for a while as the record."""

from typing import Self

from django.db import models
from django.db.models import Q
from django.utils import timezone

from collectors.fields import MomentField


class MessageQuerySet(models.QuerySet["Message"]):
    def waiting(self) -> Self:
        return self.filter(send_at__isnull=False)


class Message(models.Model):
    rule = models.ForeignKey("Rule", models.CASCADE, related_name="messages", db_index=False)
    title = models.TextField()
    body = models.TextField()
    level = models.CharField(max_length=8)  # This is a `text.Level`.
    is_test = models.BooleanField(default=False)
    written_at = MomentField(default=timezone.now)

    # This is the time of the next attempt. It is null once the message is sent, or given up.
    send_at = MomentField(null=True, default=timezone.now)
    sent_at = MomentField(null=True)
    attempts = models.PositiveIntegerField(default=0)
    # This is why the latest failed attempt failed, in our own words.
    error = models.TextField(default="")
    # The receiver keeps refusing this very message, so the later ones don't wait for it.
    is_set_aside = models.BooleanField(default=False)

    objects = MessageQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["rule", "written_at"], name="message_by_rule"),
            models.Index(
                fields=["rule", "attempts"],
                condition=Q(send_at__isnull=False),
                name="message_waiting",
            ),
        ]

    def __str__(self) -> str:
        return self.title
