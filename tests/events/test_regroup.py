from collectors.events import patterns, regroup
from collectors.events.models import Event
from collectors.fields import digest
from tests.events.fixtures import at, event, store


def test_changing_the_masks_needs_a_new_version():
    rules = patterns._MASK, patterns._OPERATOR, patterns._TRANSITION
    fingerprint = digest(*(rule.pattern for rule in rules), patterns.MAX_TEMPLATE)
    assert (patterns.VERSION, fingerprint) == (1, -5063455548121375740)


def test_patterns_of_other_rules_are_announced_and_redone(snapshot, admin_client, monkeypatch):
    def shown():
        page = admin_client.get("/events/?view=patterns")
        (fold,) = page.context["folds"]
        return fold.variants, fold.first_seen, "being regrouped" in page.text

    store(snapshot, *(event(f"e{n}", first=at(n), message=f"shard {'abc'[n]}") for n in range(3)))
    assert not list(regroup.regroup_events())
    assert shown() == (3, at(0), False)

    with monkeypatch.context() as new_release:
        new_release.setattr(patterns, "VERSION", 2)
        new_release.setattr(patterns, "mask", lambda message: "shard")
        new_release.setattr(regroup, "BATCH", 1)
        assert shown() == (3, at(0), True)
        interrupted = regroup.regroup_events()
        next(interrupted), next(interrupted)
        assert shown() == (2, at(0), True)
        assert len(list(regroup.regroup_events())) == 2
        assert shown() == (1, at(0), False)

    list(regroup.regroup_events())
    assert all(it.pattern.template == it.message.body for it in Event.objects.all())
