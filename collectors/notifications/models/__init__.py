"""These models hold the rules, what each has already reported, and the outbox."""

from collectors.notifications.models.message import Message
from collectors.notifications.models.mute import Mute
from collectors.notifications.models.notice import Notice
from collectors.notifications.models.rule import Rule

__all__ = ["Message", "Mute", "Notice", "Rule"]
