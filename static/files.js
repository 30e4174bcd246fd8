// This refuses an upload that is too large before it is sent, and shows the progress of sending.
"use strict";

document.addEventListener("change", ({ target }) => {
  if (target.type !== "file") return;
  const { maxBytes, maxFiles, tooLarge } = target.dataset;
  const bytes = [...target.files].reduce((sum, file) => sum + file.size, 0);
  target.setCustomValidity(bytes > Number(maxBytes) || target.files.length > Number(maxFiles) ? tooLarge : "");
  target.reportValidity();
});

document.addEventListener("htmx:xhr:progress", ({ target, detail }) => {
  if (target.id !== "upload" || !detail.total) return;
  Object.assign(target.querySelector("progress"), { hidden: false, max: detail.total, value: detail.loaded });
});

document.addEventListener("htmx:afterRequest", ({ target }) => {
  if (target.id === "upload") target.querySelector("progress").hidden = true;
});

// A form that comes back with a message keeps the files that were chosen.
let chosen;
document.addEventListener("htmx:beforeSwap", () => (chosen = document.getElementById("id_files").files));
document.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target.id === "upload") document.getElementById("id_files").files = chosen;
});
