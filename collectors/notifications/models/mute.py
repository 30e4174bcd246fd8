"""A rule on events keeps a mute for each pattern that it has sent."""

from django.db import models

from collectors.fields import MomentField


class Mute(models.Model):
    """Only an event that is seen at or after `until` makes the rule send the pattern again."""

    rule = models.ForeignKey("Rule", models.CASCADE, related_name="mutes", db_index=False)
    key = models.BigIntegerField()
    until = MomentField()

    class Meta:
        constraints = [models.UniqueConstraint("rule", "key", name="one_mute")]

    def __str__(self) -> str:
        return f"{self.key} until {self.until}"
