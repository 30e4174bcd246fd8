// This script works the explorer: opening rows, suggestions, zoom and the keyboard.
"use strict";

const filterForm = () => document.getElementById("filters");
const loadedStamps = new WeakMap();

/** Fill an open row from its `data-load` address, unless it already shows this `data-stamp`. */
async function loadOpenRow(details) {
  const { load, stamp } = details.dataset;
  if (!details.open || !load || loadedStamps.get(details) === stamp) return;
  const html = await fetchHtml(load);
  if (html === null) return;
  loadedStamps.set(details, stamp);
  const [shown, fresh] = [details.querySelector(".opened > div"), document.createElement("div")];
  fresh.innerHTML = html;
  showTimes(fresh);
  morphGently(shown, fresh);
  htmx.process(shown);
}

// The listener captures, as `toggle` doesn't bubble.
document.addEventListener("toggle", ({ target }) => loadOpenRow(target), true);
document.addEventListener("live:refreshed", ({ target }) => target.querySelectorAll("details[open]").forEach(loadOpenRow));

let suggestionTimer;

function suggestSoon({ target }) {
  if (!target.dataset.suggestions) return;
  clearTimeout(suggestionTimer);
  suggestionTimer = setTimeout(async () => {
    const [query, typed] = [new URLSearchParams(location.search), target.value];
    query.set("typed", typed);
    if (document.querySelector("[data-error-for]")) return;
    const html = await fetchHtml(`${target.dataset.suggestions}?${query}`);
    if (html !== null && target.value === typed) target.list.innerHTML = html;
  }, 150);
}
document.addEventListener("focusin", suggestSoon);
document.addEventListener("input", suggestSoon);

// Picking a suggestion applies it. Typing waits for Enter.
document.addEventListener("input", ({ target, inputType }) => {
  const picked = target.dataset.suggestions && (!inputType || inputType === "insertReplacementText");
  if (picked) filterForm().requestSubmit();
});

document.addEventListener("htmx:configRequest", ({ detail: { elt, formData } }) => {
  if (elt !== filterForm()) return;
  dropPresetIfTimed(formData);
  if (formData.has("q")) formData.set("q", formData.get("q").trim());
});

// A link, such as a range's, also applies a search that has been typed and not yet sent.
document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (!filterForm() || !detail.elt.matches("a") || detail.target.id !== "results") return;
  const [url, typed] = [new URL(detail.path, location), filterForm().elements.q.value.trim()];
  if (typed === (url.searchParams.get("q") ?? "")) return;
  for (const name of ["q", "cursor"]) url.searchParams.delete(name);
  if (typed) url.searchParams.set("q", typed);
  detail.path = url.pathname + url.search;
});

// What was typed has become a chip.
document.addEventListener("htmx:afterSwap", ({ detail }) => {
  if (detail.requestConfig?.elt !== filterForm()) return;
  for (const input of document.querySelectorAll("[data-suggestions]")) input.value = "";
});

document.addEventListener("zoom", (event) => {
  event.preventDefault();
  const form = filterForm();
  for (const name of ["since", "until"]) form.elements[name].value = event.detail.searchParams.get(name);
  form.requestSubmit();
});

function moveFocus(step) {
  const rows = [...document.querySelectorAll(".events summary")];
  const current = rows.findLastIndex((row) => row.closest("tbody").contains(document.activeElement));
  rows[Math.max(0, current + step)]?.focus();
}

const KEYS = {
  "/"() {
    filterForm()?.elements.q.focus();
    filterForm()?.elements.q.select();
  },
  j: () => moveFocus(1),
  k: () => moveFocus(-1),
};

document.addEventListener("keydown", (event) => {
  if (event.target.matches("input:not([type=checkbox])") || event.ctrlKey || event.metaKey || event.altKey) return;
  if (Object.hasOwn(KEYS, event.key)) {
    event.preventDefault();
    KEYS[event.key]();
  }
});
