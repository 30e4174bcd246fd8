"""What the fleet page and the findings list would show, for tests that write rows themselves."""

from collectors.clusters.models import Cluster
from collectors.clusters.trust import with_sources
from collectors.findings.answers import answers_for, bring_up_to_date
from collectors.findings.validity import mark_outdated


def assess():
    """Judge every cluster afresh, as a poll or an ingest does when it ends."""
    mark_outdated(Cluster.objects.all())
    bring_up_to_date(Cluster.objects.all())


def summaries(subject):
    assess()
    answers = answers_for(with_sources(Cluster.objects.all()), subject)
    return {pk: answer[subject].summary for pk, answer in answers.items()}
