// Brings in new events, without moving or replacing a row that the reader is using.
"use strict";

const LIVE_SECONDS = 5;
const CHART_SECONDS = 30;

const isPaused = () => sessionStorage.getItem("live") === "paused";

function showLiveState() {
  const button = document.getElementById("live");
  if (button) Object.assign(button, { ariaPressed: String(!isPaused()), textContent: isPaused() ? "Paused" : "Live" });
}

function isInUse(row) {
  const selection = getSelection();
  const selected = !selection.isCollapsed && selection.containsNode(row, true);
  return selected || row.contains(document.activeElement) || row.querySelector("details[open]");
}

function isOnScreen(row) {
  const { top, bottom } = row.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

/** Rows that haven't changed keep their order, so none of them ever has to be moved. */
function mergeRows(table, fresh) {
  const rows = [...table.tBodies];
  const scrolledIn = table.getBoundingClientRect().top < 0;
  const held = new Set(rows.filter((row) => isInUse(row) || (scrolledIn && isOnScreen(row))));
  const anchor = scrolledIn && (rows.find((row) => isInUse(row) && isOnScreen(row)) ?? rows.find(isOnScreen));
  const anchorTop = anchor && anchor.getBoundingClientRect().top;
  const stamps = new Map([...fresh.tBodies].map((row) => [row.id, row.dataset.stamp]));
  for (const row of rows) {
    if (!held.has(row) && stamps.get(row.id) !== row.dataset.stamp) row.remove();
  }
  let previous = table.tHead;
  for (const row of [...fresh.tBodies]) {
    const shown = document.getElementById(row.id);
    if (!shown) {
      row.classList.add("arrived");
      previous.after(row);
      htmx.process(row);
      previous = row;
    } else if (shown.dataset.stamp === row.dataset.stamp) {
      previous = shown;
    }
  }
  showTimes();
  if (anchor) scrollBy(0, anchor.getBoundingClientRect().top - anchorTop);
}

let chartDrawnAt = Date.now();

async function refresh() {
  const area = document.getElementById("rows");
  if (!document.getElementById("live") || isPaused() || document.hidden) return;
  const html = await fetchFragment(location.href, "rows");
  if (html === null || !area.isConnected || isPaused()) return;
  showFailure("");
  const fresh = new DOMParser().parseFromString(html, "text/html");
  const [table, freshTable] = [area, fresh].map((root) => root.querySelector("table"));
  const stampsOf = (root) => [...root.querySelectorAll("[data-stamp]")].map((row) => row.id + row.dataset.stamp).join();
  if (stampsOf(area) === stampsOf(fresh)) return;
  if (table && freshTable) {
    mergeRows(table, freshTable);
    const pager = area.querySelector(".pager");
    if (!pager.contains(document.activeElement)) htmx.swap(pager, fresh.querySelector(".pager").outerHTML, { swapStyle: "outerHTML" });
  } else {
    htmx.swap(area, html, { swapStyle: "innerHTML" });
  }
  const timeline = document.getElementById("timeline");
  const chartIsOld = !table || Date.now() - chartDrawnAt > CHART_SECONDS * 1000;
  if (chartIsOld && !timeline.matches(":hover, :focus-within")) {
    chartDrawnAt = Date.now();
    htmx.trigger(timeline, "refresh");
  }
}

async function keepRefreshing() {
  try {
    await refresh();
  } finally {
    setTimeout(keepRefreshing, LIVE_SECONDS * 1000);
  }
}

document.addEventListener("click", ({ target }) => {
  if (target.id !== "live") return;
  sessionStorage.setItem("live", isPaused() ? "on" : "paused");
  showLiveState();
});
for (const name of ["DOMContentLoaded", "htmx:afterSwap"]) document.addEventListener(name, showLiveState);
setTimeout(keepRefreshing, LIVE_SECONDS * 1000);
