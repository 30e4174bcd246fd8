"""Every message arrives, in order and as plain text, and the destination stays a secret."""

import logging

import pytest
from django.core.management import call_command
from django.utils import timezone

from collectors.clusters import vault
from collectors.clusters.models import Heartbeat
from collectors.notifications import running
from collectors.notifications.delivery import sender
from collectors.notifications.delivery.formats import as_markdown, shortened
from collectors.notifications.delivery.services import ALLOWED, _is_allowed, service_of
from collectors.notifications.models import Message, Rule
from collectors.notifications.models.rule import MOST_RETRYING
from collectors.notifications.outbox import sweep_messages
from dashboard.access.models import User
from tests.findings.conftest import problem
from tests.lab.processes import free_port
from tests.lab.receivers import SECRET
from tests.notifications.conftest import IN_ITS_OWN_PROCESS, ORIGIN
from tests.team.test_keys import new_key

MARKUP = (
    "@channel <!here> <@U1> a@everyone <b>bold</b> <at>Kim</at> [here](http://x.test) *s* _e_ `c`"
    "\r\nBcc: other@example.com\r\n\r\n.\r\n# Heading \u202e\x1b[31m =?utf-8?q?x?= memory<100Mi"
)


def queue(rule, *titles):
    for title in titles:
        rule.messages.create(title=title, body="Text.", level="info")
    Rule.objects.update(due_at=timezone.now())


def test_after_an_hours_outage_every_message_arrives_once_and_in_order(
    worker, webhook, admin_client, client, caplog
):
    caplog.set_level(logging.DEBUG)
    Heartbeat.record_beat()
    client.force_login(User.objects.create(username="vera"))
    rule, healthy = worker.rule(kind="weekly"), worker.rule("healthy", kind="weekly")
    webhook.answer = lambda payload: 200 if payload["title"] == "elsewhere" else 503
    queue(rule, "one", "two")
    queue(healthy, "elsewhere")
    assert worker.titles(minutes=5) == ["elsewhere"]
    assert [it["title"] for it in webhook.attempts].count("one") == 8

    page = admin_client.get(f"/admin/notifications/rule/{rule.pk}/change/").text
    assert "Failed 8 times.</span> The receiver answered 503 Service Unavailable." in page
    assert "See which, and why" in page
    assert "aren't getting through" in client.get("/banner/").text
    for_admin, for_viewer = admin_client.get("/metrics").text, client.get("/metrics").text
    assert 'rule_failing{rule="on-call"} 1.0' in for_admin
    assert 'rule_failing{rule="healthy"} 0.0' in for_admin
    assert 'rule_waiting{rule="on-call"} 2.0' in for_admin
    assert ("rules_failing 1.0" in for_viewer, "on-call" in for_viewer) == (True, False)

    webhook.close()
    worker.skip(hours=1)
    queue(rule, "three")
    assert worker.work() == []
    assert rule.messages.get(title="one").error == "The receiver refused the connection."
    webhook.answer = lambda payload: 200
    webhook.start()
    arrived = worker.work()
    assert [it["title"] for it in arrived] == ["one", "two", "three"]
    assert ["This comes late" in it["message"] for it in arrived] == [True, True, False]
    assert "aren't getting through" not in client.get("/banner/").text
    ours = [it.getMessage() for it in caplog.records if it.name.startswith("collectors")]
    stored = [*Message.objects.values(), *Rule.objects.values()]
    assert SECRET not in f"{ours} {page} {for_admin} {stored}"
    assert not logging.getLogger("apprise").propagate


def test_a_message_that_is_always_refused_lets_the_others_pass_and_is_given_up(worker, webhook):
    webhook.answer = lambda payload: 400 if payload["title"] == "odd" else 200
    rule = worker.rule(kind="weekly", digest_hour=23)
    queue(rule, "odd", "plain")
    assert worker.titles() == ["plain"]
    worker.skip(days=8)
    worker.work()
    odd = rule.messages.get(title="odd")
    assert (odd.send_at, odd.sent_at) == (None, None)
    assert odd.error == "The receiver answered 400 Bad Request."
    worker.skip(days=23)
    list(sweep_messages())
    assert not rule.messages.filter(title__in=["odd", "plain"]).exists()


@pytest.mark.parametrize(("status", "options"), [(302, ""), (500, "?optional=yes&retry=3")])
def test_neither_a_redirect_nor_an_option_passes_for_a_delivery(webhook, status, options):
    webhook.answer = lambda payload: status
    failure = sender.send(sender.Envelope(webhook.url + options, "Title", "error=200", "info"))
    assert (str(status) in failure.reason, len(webhook.attempts)) == (True, 1)


def test_the_sending_process_is_ended_at_the_time_limit(webhook, monkeypatch):
    envelope = sender.Envelope(webhook.url, "Größe", "Text.", "info")
    assert (IN_ITS_OWN_PROCESS(envelope), webhook.titles) == (None, ["Größe"])
    webhook.answer = webhook.stall
    monkeypatch.setattr(sender, "TIME_LIMIT", 1)
    assert IN_ITS_OWN_PROCESS(envelope).reason == "The receiver didn't answer in time."


def test_only_a_few_failing_rules_may_hold_a_thread_and_they_hold_up_no_other(worker):
    for number in range(MOST_RETRYING + 3):
        worker.rule(f"dead-{number}").messages.create(title="t", attempts=1)
    healthy = worker.rule("healthy")
    first, *retrying = Rule.to_enqueue()
    assert (first, len(retrying)) == (healthy.pk, MOST_RETRYING)
    for pk in retrying:
        Rule.claim(pk, among=Rule.due())
    assert Rule.to_enqueue() == [healthy.pk]


def test_a_rule_whose_messages_cant_be_written_fails_loudly_and_still_sends(worker, monkeypatch):
    queue(rule := worker.rule(), "written before")
    with monkeypatch.context() as broken:
        broken.setitem(running.WRITERS, "findings", lambda *_: 1 / 0)
        assert (worker.titles(), list(Rule.failing())) == (["written before"], [rule])
    worker.work()
    assert not Rule.failing().exists()


def test_a_clusters_text_stays_text_in_a_webhook_a_chat_and_a_mail(worker, webhook, mail):
    east = worker.cluster("east")
    worker.rule("webhook")
    worker.rule("chat", f"mmost://127.0.0.1:{webhook.port}/{SECRET}")
    worker.rule("markdown", f"{webhook.url}?format=markdown")
    worker.rule("mail", mail.url)
    worker.rule("html", f"{mail.url}&format=html")
    worker.report(east, problem(MARKUP, title=MARKUP[60:], message=MARKUP, fix=MARKUP))
    sent = [it.get("text") or f"{it['title']}\n{it['message']}" for it in worker.work()]
    mailed = [f"{it['Subject']}\n{it.get_body(['plain']).get_content()}" for it in mail.mails]
    assert (len(sent), mail.recipients) == (3, ["team@example.com"] * 2)
    for text in sent + mailed:
        assert "memory<100Mi" in text
        for active in ("@channel", "@everyone", "<!", "<@", "<b", "<at", "here](", "=?", "\u202e"):
            assert active not in text
        assert not [it for it in text.splitlines() if it.startswith(("Bcc", "# Head", "\x1b"))]
    assert sorted(any(it in text for it in ("*s*", "_e_", "`c`")) for text in sent) == [0, 0, 1]
    assert sum(f"[Open in Watchkeeper]({ORIGIN}/)" in text for text in sent) == 1
    assert [it["Bcc"] for it in mail.mails] == [None, None]
    [html] = filter(None, (it.get_body(["html"]) for it in mail.mails))
    assert "memory&lt;100Mi" in html.get_content()


def test_a_mail_server_that_fails_is_named_in_our_own_words(mail):
    def reason(url):
        return sender.send(sender.Envelope(url, "Title", "Text.", "info")).reason

    mail.answer = "451 Try later"
    assert reason(mail.url) == "The mail server put the message off."
    mail.answer = "554 No"
    assert reason(mail.url) == "The mail server refused the message."
    assert reason(mail.url.replace("mailto", "mailtos")).startswith("TLS couldn't be set up")


def test_a_body_that_is_too_long_keeps_its_link():
    short = shortened(as_markdown(f"{'word ' * 500}\n{ORIGIN}/findings/"), 1024)
    assert (len(short), short.endswith(f"({ORIGIN}/findings/)")) == (1024, True)


def test_rekey_covers_destinations_and_a_lost_key_loses_no_message(worker, settings, capsys):
    queue(rule := worker.rule(kind="weekly"), "kept")
    old, settings.ENCRYPTION_KEYS = vault.keys(), [new_key()]
    assert worker.work() == []
    assert "another key" in rule.messages.get().error
    settings.ENCRYPTION_KEYS += old
    call_command("rekey")
    assert "destinations of 1 notification rule" in capsys.readouterr().out
    del settings.ENCRYPTION_KEYS[1:]
    assert worker.titles() == ["kept"]


def test_network_services_pass_validation():
    """Nothing is sent here. Each URL is only parsed."""
    hook = "T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ"
    assert service_of(f"slack://{hook}") == "Slack"
    assert service_of(f"https://hooks.slack.com/services/{hook}") == "Slack"
    assert service_of("pagerduty://key@token") == "Pager Duty"
    assert "Teams" in service_of("workflows://teams.example.com/workflow/signature")
    assert service_of(f"JSONS://127.0.0.1:{free_port()}/hook") == "JSON"
    assert [scheme for scheme in ALLOWED if not _is_allowed(scheme)] == []


@pytest.mark.parametrize(
    ("url", "said"),
    [
        *((f"{it}://{SECRET}", "network services") for it in ("syslog", "dbus", "macosx", "file")),
        *(
            (f"{it}://{SECRET}", "network services")
            for it in ("windows", "gnome", "cups", "blink1")
        ),
        (f"slack://a/b/{SECRET}?template=/tmp/template.json", "names a file"),
        (f"mailtos://example.com?%70gpprv={SECRET}", "names a file"),
        (f"https://example.com/{SECRET}", "write jsons://"),
        (f"json://example.com/{SECRET} syslog://", "one URL"),
        (f"slack://{SECRET}!", "can't use this URL"),
        (SECRET, "Give an Apprise URL"),
    ],
)
def test_other_destinations_fail_validation_with_a_reason_that_quotes_nothing(url, said):
    with pytest.raises(ValueError, match=said) as refusal:
        service_of(url)
    assert SECRET not in str(refusal.value)
