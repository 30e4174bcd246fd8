"""This says in a line how a rule is doing, for its list and its page in the admin."""

from django.utils import timezone

from collectors.formats.formatting import counted
from collectors.notifications.digest.schedule import next_digest
from collectors.notifications.models import Rule
from collectors.notifications.models.rule import FAILING_AFTER
from collectors.notifications.text import moment
from collectors.subjects.summary import Summary, Tone


def status_of(rule: Rule) -> Summary:
    waiting = rule.messages.waiting().filter(is_test=False)
    count = waiting.count()
    queue = f"{counted(count, 'message')} {'waits' if count == 1 else 'wait'}." * bool(count)
    if rule.paused:
        return Summary(Tone.NONE, "Paused", detail=queue)
    if rule.is_broken:
        return Summary(
            Tone.BAD, "Failing", detail="Watchkeeper can't write its messages: see its log."
        )
    if tried := waiting.filter(attempts__gt=0).order_by("-attempts").first():
        is_failing = tried.attempts >= FAILING_AFTER
        tone, text = (Tone.BAD, "Failing") if is_failing else (Tone.WARN, "Trying again")
        return Summary(tone, text, detail=f"{tried.error} {queue}")
    if rule.held_since:
        held = rule.notices.filter(waiting_since__lte=timezone.now()).count()
        what = f"news of {counted(held, 'finding')}" if held else "its news"
        detail = f"It has held back {what} since {moment(rule.held_since)}."
        return Summary(Tone.WARN, "At its hourly cap", detail=detail)
    upcoming = f"The next digest is due at {moment(next_digest(rule))}." * rule.is_digest
    last = rule.messages.filter(send_at=None).order_by("-pk").first()
    if last is None:
        return Summary(Tone.UNKNOWN, "Nothing sent yet", detail=queue or upcoming)
    if last.sent_at is None:
        return Summary(Tone.BAD, "The last message failed", detail=last.error)
    return Summary(Tone.OK, "Delivering", detail=queue or upcoming)
