// This script works the timeline's lanes: a drag zooms, and a click leads to an object or a moment.
"use strict";

const LEAST_DRAG_PIXELS = 5;
let drag = null;

/** Return where the pointer is along the axis: in pixels, and as a time. */
function pointAt(lanes, { clientX }) {
  const { left, width } = lanes.querySelector(".pointer").getBoundingClientRect();
  const [since, until] = [new Date(lanes.dataset.since), new Date(lanes.dataset.until)];
  const x = Math.min(Math.max(clientX - left, 0), width);
  return { x, isOnAxis: clientX >= left, seconds: (+since + ((until - since) * x) / width) / 1000 };
}

function zoomTo(lanes, one, other) {
  const [since, until] = [Math.floor(Math.min(one, other)), Math.floor(Math.max(one, other)) + 1];
  location.assign(zoomedAddress(lanes.dataset.address, since, until));
}

function showWhatCameBefore(lanes, seconds) {
  const url = new URL(lanes.dataset.address, location);
  const kept = [...url.searchParams].filter(([name]) => name === "cluster" || name === "label");
  location.assign(`${url.pathname}before/?${new URLSearchParams([...kept, ["at", isoTime(Math.ceil(seconds))]])}`);
}

function showPointer(lanes, point) {
  const [band, caption] = [lanes.querySelector(".band"), lanes.querySelector("output")];
  const from = drag?.from ?? point;
  caption.dataset.hint ??= caption.textContent;
  caption.textContent = point ? exactTime(new Date(point.seconds * 1000)) : caption.dataset.hint;
  band.hidden = !point;
  if (point) Object.assign(band.style, { left: `${Math.min(from.x, point.x)}px`, width: `${Math.abs(point.x - from.x)}px` });
}

document.addEventListener("pointerdown", (event) => {
  const lanes = event.target.closest?.(".ruled")?.closest(".lanes");
  const from = lanes && pointAt(lanes, event);
  drag = from?.isOnAxis && event.button === 0 ? { from, target: event.target } : null;
});

document.addEventListener("pointermove", (event) => {
  const lanes = document.getElementById("lanes");
  if (!lanes) return;
  const point = pointAt(lanes, event);
  showPointer(lanes, drag || (point.isOnAxis && event.target.closest?.(".ruled")) ? point : null);
});

document.addEventListener("pointerup", (event) => {
  if (!drag) return;
  const [lanes, { from, target }] = [document.getElementById("lanes"), drag];
  const [to, story] = [pointAt(lanes, event), target.closest(".line:not(.histogram)")?.querySelector("a.name")];
  drag = null;
  if (Math.abs(to.x - from.x) >= LEAST_DRAG_PIXELS) zoomTo(lanes, from.seconds, to.seconds);
  else if (story) location.assign(story.href);
  else if (!target.closest("summary")) showWhatCameBefore(lanes, to.seconds);
});

document.addEventListener("pointercancel", () => (drag = null));
document.addEventListener("keydown", ({ key }) => key === "Escape" && (drag = null));

document.addEventListener("formdata", ({ target, formData }) => {
  if (!("times" in target.dataset)) return;
  dropPresetIfTimed(formData);
  dropEmptyFields(formData);
});

/** The server labels the axis in UTC. A label keeps its precision in local time, or gains the hour. */
function showTicks() {
  for (const tick of document.querySelectorAll(".axis [data-time]")) {
    const utc = (tick.dataset.utc ??= tick.textContent);
    const local = wallClock(new Date(tick.dataset.time));
    tick.textContent = !usesLocalTime() ? utc : utc.includes("-") ? local.slice(5, 16) : local.slice(11, 11 + utc.length);
  }
}

onNewContent(showTicks);
document.addEventListener("preferences", showTicks);
