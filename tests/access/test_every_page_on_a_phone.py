"""This test finds the pages by itself, so a new one has to fit a phone too."""

from tests.access.walking import crawl, route_of, starts

# This script lists what doesn't fit.
FAULTS = """() => {
  const faults = new Set();
  const note = (fault, it) => faults.add(`${fault}: ${it.localName}.${it.className}`);
  const lines = (it) => {
    const range = new Range();
    range.selectNodeContents(it);
    return range.getBoundingClientRect().height / parseFloat(getComputedStyle(it).fontSize) / 1.4;
  };
  if (document.documentElement.scrollWidth > 390) faults.add("The page scrolls sideways");
  for (const it of document.querySelectorAll("main *")) {
    const { width, height } = it.getBoundingClientRect();
    if (width <= 1 || !height || !it.checkVisibility()) continue;
    const isCut = getComputedStyle(it).overflowX !== "visible" && it.scrollWidth > width + 2;
    if (isCut && it.matches("table, td, th, div, nav, pre")) note("It overflows", it);
    const isColumn = it.matches("td, th, dd, dt, li, p, h1, h2");
    if (isColumn && width < 90 && lines(it) > 2.5) note("It is too narrow", it);
  }
  return [...faults];
}"""
# This script opens the first folded part of each kind.
OPEN_SOME = """() => {
  const folded = [...document.querySelectorAll("main details:not([open])")];
  const kinds = Map.groupBy(folded, (it) => `${it.className} ${it.id.replace(/[-\\d].*/, "")}`);
  for (const [first] of kinds.values()) first.open = true;
}"""


def test_every_page_fits_390_pixels(transactional_db, fleet, admin_client, page):
    found = crawl(admin_client, starts(), [])
    # The longest page of each route and tab has the most that could fail to fit.
    longest = {
        (route_of(url), "view=" in url): url
        for url, (status, _, body) in sorted(found.items(), key=lambda it: len(it[1][2]))
        if status == 200 and body.lower().startswith("<!doctype")
    }
    pages = [*longest.values(), "/admin/clusters/cluster/", "/admin/clusters/cluster/add/"]
    assert {"", "findings/", "events/", "upload/"} <= {route_of(url) for url in pages}
    page.set_viewport_size({"width": 390, "height": 800})
    faults = {}
    for url in pages:
        page.goto(url)
        page.evaluate(OPEN_SOME)
        page.wait_for_function("() => !document.querySelector('.htmx-request')")
        faults[url] = page.evaluate(FAULTS)
    assert {url: found for url, found in faults.items() if found} == {}

    # A table that has no layout for phones shows that the script can find both kinds of fault.
    cells = f"<td>{'a few words ' * 5}</td>" * 12
    page.goto("/")
    page.locator("main").evaluate("(it, html) => (it.innerHTML = html)", f"<table>{cells}</table>")
    assert page.evaluate(FAULTS) == ["It overflows: table.", "It is too narrow: td."]
