// This script keeps each live region of a page up to date.
//
// To make one, give an element an id and `data-live="15"`, in seconds. The page's own address, or
// the element's `data-live-url`, is then fetched, and the element is changed into its new version.
// Give its rows ids that last, so that morph.js can tell which is which. It may hold `_live.html`.
"use strict";

const TIMEOUT_SECONDS = 30;
// A region rests for this many times as long as its last refresh took, so a slow one can't hog the server.
const REST_FACTOR = 5;

const schedules = new WeakMap();
let isPointerDown = false;

const isPaused = () => sessionStorage.getItem("live") === "paused";
const switchOf = (region) => region.querySelector(".live-switch");

function scheduleOf(region) {
  if (!schedules.has(region)) schedules.set(region, { endedAt: Date.now(), took: 0 });
  return schedules.get(region);
}

function isDue(region) {
  const { endedAt, took, isRunning } = scheduleOf(region);
  const wait = Math.max(region.dataset.live * 1000, Math.min(took * REST_FACTOR, 60000));
  return !isRunning && Date.now() - endedAt >= wait;
}

/** A refresh gives way to a drag, a click or a request that the reader has begun. */
function mayChange(region) {
  const isBusy = isPointerDown || readerRequests.running > 0;
  return region.isConnected && !isBusy && !(isPaused() && switchOf(region));
}

/** Return the region's new version, or null if its address now shows some other page. */
function regionIn(page, region) {
  const found = page.getElementById(region.id);
  if (found || page.doctype) return found;
  const wrapped = region.cloneNode();
  wrapped.append(...page.body.childNodes);
  return wrapped;
}

async function refresh(region) {
  const begun = readerRequests.begun;
  const html = await fetchHtml(region.dataset.liveUrl ?? location.href, {
    about: region,
    headers: { "Live-Refresh": "true" },
    signal: AbortSignal.timeout(TIMEOUT_SECONDS * 1000),
    reloadIfGone: true,
  });
  if (html === null || begun !== readerRequests.begun || !mayChange(region)) return;
  const page = new DOMParser().parseFromString(html, "text/html");
  const fresh = regionIn(page, region);
  if (!fresh) return location.reload();
  if (page.title) document.title = page.title;
  showTimes(fresh);
  morphGently(region, fresh);
  htmx.process(region);
  region.dispatchEvent(new Event("live:refreshed", { bubbles: true }));
}

function refreshWhatIsDue() {
  document.querySelectorAll("[data-live]").forEach(async (region) => {
    if (!isDue(region) || document.hidden || !mayChange(region)) return;
    const [schedule, startedAt] = [scheduleOf(region), performance.now()];
    schedule.isRunning = true;
    try {
      await refresh(region);
    } finally {
      Object.assign(schedule, { isRunning: false, endedAt: Date.now(), took: performance.now() - startedAt });
      showLiveSwitches();
    }
  });
}

/** The switch is green only while both the page and the data behind it are current. */
function showLiveSwitches() {
  for (const button of document.querySelectorAll(".live-switch")) {
    let [text, tone] = "doubted" in button.dataset ? ["Live, data in doubt", "warn"] : ["Live", "ok"];
    if (failures.has(button.closest("[data-live]"))) [text, tone] = ["Not refreshing", "bad"];
    if (isPaused()) [text, tone] = ["Paused", "none"];
    Object.assign(button, { textContent: text, className: `live-switch ${tone}`, ariaPressed: String(!isPaused()) });
  }
}

document.addEventListener("click", ({ target }) => {
  if (!target.matches(".live-switch")) return;
  sessionStorage.setItem("live", isPaused() ? "on" : "paused");
  showLiveSwitches();
});
// A move is watched too, as a menu or a list of options can swallow the button's release.
for (const name of ["pointerdown", "pointermove", "pointerup", "pointercancel"]) {
  document.addEventListener(name, (event) => (isPointerDown = event.buttons === 1 && !event.target.closest?.("select")));
}
onNewContent(() => {
  document.querySelectorAll("[data-live]").forEach(scheduleOf);
  showLiveSwitches();
});
setInterval(refreshWhatIsDue, 250);
