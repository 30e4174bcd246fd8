// This script shows times and field errors on every page, and works the switches for time zone and theme.
"use strict";

const UNITS = [["d", 86400], ["h", 3600], ["min", 60], ["s", 1]];

const usesLocalTime = () => localStorage.getItem("zone") === "local";

/** Return a time as `2026-03-01 14:00:00`, in the zone that the reader chose. */
function wallClock(date) {
  const offset = usesLocalTime() ? date.getTimezoneOffset() * 60000 : 0;
  return new Date(date - offset).toISOString().slice(0, 19).replace("T", " ");
}

/** A local time ends in its offset, so that it can be pasted into a time box or a chat. */
function exactTime(date) {
  if (!usesLocalTime()) return `${wallClock(date)} UTC`;
  const minutes = -date.getTimezoneOffset();
  const offset = new Date(Math.abs(minutes) * 60000).toISOString().slice(11, 16);
  return `${wallClock(date)} ${minutes < 0 ? "-" : "+"}${offset}`;
}

const isoTime = (seconds) => new Date(seconds * 1000).toISOString().replace(".000", "");

/** Return the address of a view's first page, for the range between two times in seconds. */
function zoomedAddress(address, since, until) {
  const url = new URL(address, location);
  for (const name of ["range", "cursor", "page"]) url.searchParams.delete(name);
  url.searchParams.set("since", isoTime(since));
  url.searchParams.set("until", isoTime(until));
  return url;
}

function relativeTime(date) {
  const age = (Date.now() - date) / 1000;
  const [unit, size] = UNITS.find(([, size]) => Math.abs(age) >= 2 * size) ?? UNITS.at(-1);
  const span = `${Math.floor(Math.abs(age) / size)} ${unit}`;
  return age < -5 ? `in ${span}` : `${span} ago`;
}

function showTimes(root = document) {
  for (const time of root.querySelectorAll("time[datetime]")) {
    const date = new Date(time.dateTime);
    const text = "relative" in time.dataset ? relativeTime(date) : exactTime(date);
    time.title = exactTime(date);
    // Writing the same text again would drop the reader's selection.
    if (time.textContent !== text) time.textContent = text;
  }
  const button = document.querySelector("[data-switch=zone]");
  if (button) button.textContent = usesLocalTime() ? "Local time" : "UTC";
}

const SWITCHES = {
  zone: () => (usesLocalTime() ? "utc" : "local"),
  theme() {
    const { dataset } = document.documentElement;
    const darkByDefault = matchMedia("(prefers-color-scheme: dark)").matches;
    const dark = dataset.theme === "auto" ? darkByDefault : dataset.theme === "dark";
    return (dataset.theme = dark ? "light" : "dark");
  },
};

/** Repeat each message of `_errors.html` beside the field that it is about. */
function showFieldErrors() {
  document.querySelectorAll(".field-error").forEach((message) => message.remove());
  for (const field of [...(document.getElementById("filters")?.elements ?? [])].filter(({ name }) => name)) {
    const error = document.querySelector(`[data-error-for="${field.name}"] span`);
    field.ariaInvalid = error ? "true" : null;
    if (error) {
      const { textContent } = error;
      field.after(Object.assign(document.createElement("span"), { className: "field-error", textContent }));
    }
  }
}

/** Call `listener` when the page has loaded, and whenever htmx or a refresh has changed it. */
function onNewContent(listener) {
  for (const name of ["DOMContentLoaded", "htmx:afterSwap", "live:refreshed"]) document.addEventListener(name, () => listener());
}

document.addEventListener("click", ({ target }) => {
  const name = target.dataset.switch;
  if (!name) return;
  localStorage.setItem(name, SWITCHES[name]());
  showTimes();
  document.dispatchEvent(new Event("preferences"));
});

onNewContent(showTimes);
onNewContent(showFieldErrors);
setInterval(showTimes, 10000);
