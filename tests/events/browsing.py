"""The parts of the explorer that the browser tests look at."""


def objects(page):
    return page.locator("#rows td.mono")


def headline(page):
    return page.get_by_role("heading", level=1)


def next_refresh(page):
    """Let a refresh that is under way end, and make the next one due now.

    A region rests for at most a minute, however slow its last refresh was.
    """
    page.evaluate(
        """async () => {
          const regions = [...document.querySelectorAll("[data-live]")];
          const isRunning = (region) => scheduleOf(region).isRunning;
          while (regions.some(isRunning)) await new Promise((wake) => setTimeout(wake, 20));
          for (const region of regions) scheduleOf(region).endedAt -= 60000;
        }"""
    )
