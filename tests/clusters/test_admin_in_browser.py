from playwright.sync_api import expect

from collectors.clusters import vault
from collectors.clusters.models import Cluster
from tests.events.browsing import next_refresh
from tests.lab.browser import signed_in
from tests.lab.product import PASSWORD, Product


def test_results_of_the_buttons_appear_without_a_reload(kube, tmp_path):
    product = Product(tmp_path)
    with product.serving(), signed_in(product.url, PASSWORD) as page:
        page.get_by_role("link", name="Add a cluster").click()
        page.locator("#id_name").fill("lab")
        page.get_by_label("API server URL").fill(kube.url)
        page.get_by_label("Token:").fill("not-the-token")
        page.get_by_label("CA certificate").fill(kube.ca_file.read_text())
        expect(page.get_by_label("Kubeconfig:")).to_be_hidden()
        page.get_by_role("button", name="Test connection").click()
        expect(page.get_by_role("status")).to_contain_text("refused the credentials")
        page.get_by_role("button", name="Save", exact=True).click()
        expect(page.locator("#source-events")).to_contain_text("Credentials refused")
        expect(page.locator(".errornote:visible")).to_have_count(0)

        page.get_by_label("Token:").fill(kube.reader_token)
        page.get_by_role("button", name="Test connection").click()
        expect(page.get_by_role("status")).to_contain_text("Connected to Kubernetes v1.34.3")
        page.get_by_label("Poll interval").fill("1")
        expect(page.get_by_role("status")).to_be_empty()
        page.get_by_role("button", name="Save and continue editing").click()
        expect(page.locator("#refused")).to_be_in_viewport(ratio=1)
        expect(page.locator("#refused li")).to_contain_text(["Poll interval", "type it once more"])

        page.get_by_label("Poll interval").fill("60")
        page.get_by_label("Token:").fill(kube.reader_token)
        page.get_by_role("button", name="Save and continue editing").click()
        events = page.locator("#source-events")
        expect(events).to_contain_text("OK")

        page.evaluate("window.notReloaded = true")
        last_read = events.locator("time").first
        before = last_read.get_attribute("datetime")
        page.get_by_role("button", name="Poll now").click()
        expect(last_read).not_to_have_attribute("datetime", before, timeout=30_000)
        assert page.evaluate("window.notReloaded")
        assert kube.reader_token not in page.content()

        page.goto("/clusters/lab/")
        page.evaluate("window.notReloaded = true")
        page.get_by_role("button", name="Test connection").click()
        expect(page.locator("#sources").get_by_role("status")).to_contain_text("Connected to")
        assert page.evaluate("window.notReloaded")


def test_an_open_page_follows_a_refused_token_and_its_repair(kube, connect, poll, page):
    def poll_with(token):
        Cluster.objects.update(sealed_secrets=vault.seal({"token": token}))
        cluster = Cluster.objects.get()
        for source in cluster.sources.all():
            poll(cluster, source.name)
        next_refresh(page)

    connect(kube)
    poll_with(kube.reader_token)
    page.goto("/clusters/lab/")
    good_news, problems = page.locator(".cards .ok"), page.locator(".findings tbody tr")
    problems = problems.filter(has_text="The credentials are refused")
    expect(good_news.first).to_be_visible()
    poll_with("revoked")
    expect(page.locator("#source-events")).to_contain_text("Credentials refused")
    assert (good_news.count(), problems.count()) == (0, 1)

    page.get_by_role("link", name="open finding").click()
    expect(page.locator("h1")).to_contain_text("1 error")
    poll_with(kube.reader_token)
    expect(problems).to_have_count(0)
    page.get_by_role("link", name="Closed in the last 7 days (1)").click()
    expect(problems).to_contain_text("closed")
