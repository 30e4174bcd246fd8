// This script shows that a request is loading, says when one fails, and never draws a page inside another.
"use strict";

const readerRequests = { begun: 0, running: 0 };
// This maps each element whose last request failed to what the reader is told about it.
const failures = new Map();

function noteOutcome(about, failure) {
  if (failure) failures.set(about, failure);
  else failures.delete(about);
  for (const element of failures.keys()) if (!element.isConnected) failures.delete(element);
  const toast = document.getElementById("request-failed");
  const text = failures.get(document.body) ?? (failures.size ? `This page can't refresh, so it may be out of date. ${[...failures.values()][0]}` : "");
  if (toast && toast.textContent !== text) Object.assign(toast, { textContent: text, hidden: !text });
}

const NO_ANSWER = "Watchkeeper doesn't answer.";

/** The server explains a refusal in plain text. Any other body is a page, perhaps a proxy's. */
function describeFailure(status, type, body) {
  if (type?.startsWith("text/plain") && body.trim()) return body.trim().slice(0, 300);
  return `The request failed (HTTP ${status}).`;
}

const isGone = (status) => status === 403 || status === 404;

/** Return the HTML at an address, or null after telling the reader why there is none. */
async function fetchHtml(url, { about = document.body, headers, signal, reloadIfGone } = {}) {
  try {
    const response = await fetch(url, { headers: { "HX-Request": "true", ...headers }, signal });
    const html = await response.text();
    const isShown = response.ok || response.status === 422;
    if (response.headers.has("HX-Refresh") || (reloadIfGone && isGone(response.status))) {
      location.reload();
      return null;
    }
    noteOutcome(about, isShown ? "" : describeFailure(response.status, response.headers.get("Content-Type"), html));
    return isShown ? html : null;
  } catch {
    noteOutcome(about, NO_ANSWER);
    return null;
  }
}

/** Typed times replace a preset range. */
function dropPresetIfTimed(formData) {
  if (formData.get("since") || formData.get("until")) formData.delete("range");
}

/** A form's empty fields are left out of the address. */
function dropEmptyFields(formData) {
  const filled = [...formData].filter(([, value]) => value !== "");
  for (const name of new Set(formData.keys())) formData.delete(name);
  for (const [name, value] of filled) formData.append(name, value);
}

document.addEventListener("htmx:configRequest", ({ detail }) => detail.verb === "get" && dropEmptyFields(detail.formData));

document.addEventListener("htmx:beforeSend", ({ detail: { elt, xhr } }) => {
  if ("background" in elt.dataset) return;
  const count = (step) => document.body.classList.toggle("loading", (readerRequests.running += step) > 0);
  readerRequests.begun += 1;
  count(1);
  xhr.addEventListener("loadend", () => count(-1));
});

// If the answer is a whole page, such as the welcome page or "Not found", the browser goes there.
document.addEventListener("htmx:beforeSwap", (event) => {
  const { xhr, target, shouldSwap, requestConfig } = event.detail;
  if (!/^\s*<!doctype/i.test(xhr.response) || target === document.body) return;
  const select = event.detail.select ?? requestConfig.elt.closest("[hx-select]")?.getAttribute("hx-select");
  const hasItsPart = select && new DOMParser().parseFromString(xhr.response, "text/html").querySelector(select);
  if (shouldSwap ? hasItsPart : !(requestConfig.verb === "get" && isGone(xhr.status))) return;
  event.preventDefault();
  const isFragmentAddress = "background" in requestConfig.elt.dataset;
  if (isFragmentAddress || xhr.responseURL === location.href.split("#")[0]) location.reload();
  else location.assign(xhr.responseURL);
});

document.addEventListener("htmx:afterRequest", ({ detail }) => detail.successful && noteOutcome(document.body, ""));
document.addEventListener("htmx:sendError", () => noteOutcome(document.body, NO_ANSWER));
document.addEventListener("htmx:responseError", ({ detail: { xhr } }) => {
  noteOutcome(document.body, describeFailure(xhr.status, xhr.getResponseHeader("Content-Type"), xhr.responseText));
});
