// This script hides the fields that the chosen kind of rule doesn't use, and clears an outdated preview.
"use strict";

document.addEventListener("input", () => document.getElementById("preview")?.replaceChildren());

document.addEventListener("DOMContentLoaded", () => {
  const kind = document.getElementById("id_kind");
  if (!kind) return;
  const filters = ["severity", "subjects", "checks"];
  const uses = {
    findings: [...filters, "resolved", "hourly_cap"],
    events: ["events", "quiet_minutes", "hourly_cap"],
    daily: [...filters, "digest_hour"],
    weekly: [...filters, "digest_hour"],
  };
  const show = () => {
    for (const name of Object.values(uses).flat()) {
      const row = document.querySelector(`.form-row.field-${name}`);
      row.classList.toggle("hidden", !uses[kind.value].includes(name) && !row.matches(".errors"));
    }
  };
  kind.addEventListener("change", show);
  show();
});
