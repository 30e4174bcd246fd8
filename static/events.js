// The explorer: opening rows, suggestions, zoom and the keyboard.
"use strict";

const filterForm = () => document.getElementById("filters");

// `toggle` doesn't bubble.
document.addEventListener("toggle", async ({ target }) => {
  if (!target.open || !target.dataset.load) return;
  const html = await fetchHtml(target.dataset.load);
  if (html) htmx.swap(target.querySelector(".opened"), html, { swapStyle: "innerHTML" });
}, true);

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

// Picking a suggestion or ticking a box applies it. Typing waits for Enter.
document.addEventListener("input", ({ target, inputType }) => {
  const picked = target.dataset.suggestions && (!inputType || inputType === "insertReplacementText");
  if (picked || target.id === "ongoing") filterForm().requestSubmit();
});

document.addEventListener("htmx:configRequest", ({ detail: { elt, formData } }) => {
  if (elt !== filterForm()) return;
  if (formData.get("since") || formData.get("until")) formData.delete("range");
  if (formData.has("q")) formData.set("q", formData.get("q").trim());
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
  // A bar counts the repeats of events that went on afterwards, so the table lists those too.
  form.elements.ongoing?.remove();
  const ongoing = Object.assign(document.createElement("input"), { type: "hidden", name: "ongoing", value: "1" });
  ongoing.setAttribute("form", form.id);
  document.querySelector(".controls").append(ongoing);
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
