from io import StringIO

import pytest
import yaml
from django.core.management import CommandError, call_command
from django.utils import timezone

from collectors.api.credentials import context_of
from collectors.clusters import vault
from collectors.clusters.kubeconfig import Context
from collectors.clusters.models import Cluster
from collectors.fleet import sections
from collectors.fleet.file import apply_file
from collectors.hubs.configuring import DiscoverySettings, settings_of
from tests.events.fixtures import event, store
from tests.lab.kubernetes import CERTIFICATE

FLEET = """\
clusters:
  - name: hub
    kubeconfig: fleet.kubeconfig
    labels: {env: prod, tier: 1.10, pci: no}
    groups: [sre]
    interval: 30
    discover:
      selector: env=prod, region in (eu, us)
      proxy: https://127.0.0.1:9/
      ca_file: ca.pem
  - name: east
    url: https://127.0.0.1:9
    token_file: east.token
    ca_file: ca.pem
    namespaces: shop
    pods: true
"""
EAST = "{name: east, url: 'https://127.0.0.1:9', token_file: east.token"


@pytest.fixture
def apply(db, tmp_path):
    context = Context({"server": "https://127.0.0.1:9"}, {"token": "hub-secret"})
    (tmp_path / "fleet.kubeconfig").write_text(yaml.safe_dump(context.as_kubeconfig("hub")))
    (tmp_path / "east.token").write_text("first-secret\n")
    (tmp_path / "ca.pem").write_text(CERTIFICATE)

    def run(text, *options):
        (tmp_path / "fleet.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        call_command("apply", tmp_path / "fleet.yaml", *options, stdout=(output := StringIO()))
        return output.getvalue().splitlines()

    return run


NOTHING = ["Nothing to do: all is as the file says."]


def test_it_says_what_it_makes_and_changes_and_a_second_run_does_nothing(apply, tmp_path):
    made = ["group sre: created", "cluster hub: created", "cluster east: created"]
    assert apply(FLEET, "--dry-run") == [*made, "This was a dry run, so nothing was applied."]
    assert not Cluster.objects.exists()
    assert apply(FLEET) == made
    east, hub = Cluster.objects.all()
    assert hub.labels == {"env": "prod", "tier": "1.10", "pci": "no"}
    assert ([it.name for it in hub.groups.all()], hub.poll_interval) == (["sre"], 30)
    assert (east.namespaces, east.pods, east.poll_interval) == (["shop"], True, 60)
    assert east.sources.filter(name="events").exists()
    assert settings_of(hub) == DiscoverySettings(
        "env=prod, region in (eu, us)",
        "https://127.0.0.1:9",
        ca_file=str(tmp_path / "ca.pem"),
        service_account="watchkeeper",
    )
    assert "secret" not in str(list(Cluster.objects.values_list()))

    for saved in (FLEET, FLEET.replace("\n", "\r\n").encode("utf-8-sig"), FLEET.encode("utf-16")):
        assert apply(saved, "--prune") == NOTHING
    edited = FLEET.replace("interval: 30", "paused: true").replace("[sre]", "[]")
    assert apply(edited) == [
        "cluster hub: changed: interval 30 → 60; paused false → true; groups sre → none"
    ]


@pytest.mark.parametrize(("namespaces", "state"), [("[shop]", "ok"), ("[shop, ads]", "stale")])
def test_a_namespace_that_is_added_has_still_to_be_read(apply, namespaces, state):
    apply(FLEET.replace("namespaces: shop", "namespaces: [shop, books]"))
    sources = Cluster.objects.get(name="east").sources
    sources.update(outcome="ok", last_success=timezone.now())
    apply(FLEET.replace("namespaces: shop", f"namespaces: {namespaces}"))
    assert [sources.get(name=it).state for it in ("events", "version")] == [state, "ok"]


def test_a_token_file_is_read_again_when_it_changes(apply, tmp_path):
    (tmp_path / "east.token").rename(tmp_path / "old")
    (tmp_path / "east.token").symlink_to("old")  # A mounted Secret changes in this way.
    apply(FLEET)
    east = Cluster.objects.get(name="east")
    assert context_of(east).user == {"token": "first-secret"}
    (tmp_path / "new").write_text("second-secret\r\n", encoding="utf-8-sig")
    (tmp_path / "east.token").unlink()
    (tmp_path / "east.token").symlink_to("new")
    assert context_of(east).user == {"token": "second-secret"}


def test_pruning_pauses_only_what_a_file_managed_and_keeps_its_history(apply):
    sealed = vault.seal({"token": "typed"})
    store(Cluster.objects.create(name="East", sealed_secrets=sealed), event())
    Cluster.objects.create(name="by-hand")
    assert apply(FLEET)[1].startswith("cluster East: changed: ")
    assert apply("clusters: []") == NOTHING
    assert apply("clusters: []", "--prune") == [
        "cluster East: paused, as the file no longer has it",
        "cluster hub: paused with the clusters that it discovered, as the file no longer has it",
    ]
    assert apply("clusters: []", "--prune") == NOTHING
    east, by_hand, hub = Cluster.objects.all()
    assert (east.paused, by_hand.paused, hub.paused) == (True, False, True)
    assert (east.events.count(), east.sealed_secrets, settings_of(hub)) == (1, "", None)
    apply(FLEET)
    assert not Cluster.objects.filter(paused=True).exists()


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (EAST + ", intervall: 5}", "There is no key `intervall` here. Did you mean `interval`?"),
        (EAST + ", pods: true, pods: false}", "`pods` is given twice"),
        (EAST.replace("east,", "OK,") + "}", "name: “OK” is used twice, first on line 2."),
        (EAST.replace("east,", "a b,") + "}", "name: A name has up to 100"),
        (EAST.replace("east,", "gather,") + "}", "name: “gather” is a snapshot"),
        (EAST.replace("east.", "west.") + "}", "west.token can't be read: No such file"),
        (EAST.replace("east.token", "ca.pem") + "}", "ca.pem must hold only a token"),
        (EAST + ", ca_file: east.token}", "east.token holds no certificate"),
        (EAST.replace("https://", "https://me:first-secret@") + "}", "Leave the user and password"),
        (EAST + ", interval: 60s}", "interval: Give a whole number from 5 to 1800"),
        (EAST + ", paused: 'no'}", "paused: Give true or false"),
        (EAST + ", labels: [env=prod]}", "labels: Give a mapping"),
        (EAST + ", labels: {env=prod}}", "Write `key: value`"),
        (EAST + ", labels: {env: a b}}", "“env=a b” isn't a label"),
        (EAST + ", namespaces: [Shop]}", "“Shop” isn't a namespace's name."),
        (EAST + ", context: hub}", "context: It goes only with `kubeconfig`."),
        (EAST + ", kubeconfig: fleet.kubeconfig}", "url: It can't go with `kubeconfig`."),
        (EAST + ", discover: {selector: env=a b}}", "isn't a label selector"),
        (EAST + ", discover: {proxy: 'http://proxy.invalid'}}", "Write it as https://"),
        (EAST + ", discover: {service_account: a}}", "It goes only with `proxy`."),
        ("{name: east, url: 'https://127.0.0.1:9'}", "Give `token_file`."),
        ("{name: east}", "Give `kubeconfig` or `url`."),
        ("{kubeconfig: fleet.kubeconfig}", "`name` is missing."),
        ("{name: east, kubeconfig: fleet.kubeconfig, context: x}", "has no context “x”"),
        ("east", "clusters: Give a mapping"),
        ("{name: east, kubeconfig: east.token}", "isn't a mapping with clusters"),
        ("{name: east}}", "This isn't valid YAML"),
    ],
)
def test_a_mistake_is_reported_with_its_line_and_nothing_is_applied(apply, entry, message):
    Cluster.objects.create(name="gather", access="snapshot")
    with pytest.raises(CommandError) as error:
        apply(f"clusters:\n- {{name: ok, kubeconfig: fleet.kubeconfig}}\n- {entry}\n")
    heading, mistake = str(error.value).splitlines()
    assert heading == "Nothing was applied."
    assert "fleet.yaml:3: " in mistake
    assert message in mistake
    assert "first-secret" not in mistake
    assert Cluster.objects.count() == 1


def test_every_faulty_entry_is_reported_and_an_empty_file_prunes_nothing(apply):
    with pytest.raises(CommandError, match=r"yaml:6: interval.*\n.*yaml:16: pods"):
        apply(FLEET.replace("30", "1").replace("true", "maybe"))
    with pytest.raises(CommandError, match=r"yaml:1: .* Markdown fence"):
        apply(f"```yaml\n{FLEET}```\n")
    for empty in "# clusters:\n", "clusters:\n", "{}":
        with pytest.raises(CommandError, match="yaml:1: The file is empty"):
            apply(empty, "--prune")


def test_another_app_adds_a_section_and_its_failure_undoes_the_clusters(
    apply, monkeypatch, tmp_path
):
    def store_pets(names, run):
        yield from (f"pet {name}: fed" for name in names)
        assert "wolf" not in names

    def read_pet(entry):
        return entry.fields(required=["name"])["name"].text()

    monkeypatch.setitem(sections.sections, "pets", sections.Section("pets", read_pet, store_pets))
    assert apply("pets: [name: cat]") == ["pet cat: fed"]
    (tmp_path / "fleet.yaml").write_text(FLEET + "pets: [name: wolf]")
    with pytest.raises(AssertionError):
        apply_file(tmp_path / "fleet.yaml")
    assert not Cluster.objects.exists()
