"""This job schedules upkeep, which applies retention and removes deleted clusters' rows."""

from django.utils import timezone

from collectors.jobs.job import Job


class Upkeep(Job):
    """The one row that schedules retention, and the removal of deleted clusters' rows."""

    def __str__(self) -> str:
        return "upkeep"

    @classmethod
    def request(cls) -> None:
        cls.objects.update_or_create(pk=1, defaults={"due_at": timezone.now()})
