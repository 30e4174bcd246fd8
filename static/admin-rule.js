// This script hides the fields that the chosen kind of rule doesn't use, and clears an outdated preview.
"use strict";

document.addEventListener("input", () => document.getElementById("preview")?.replaceChildren());

const filters = ["severity", "subjects", "checks"];
showFieldsFor("id_kind", {
  findings: [...filters, "resolved", "hourly_cap"],
  events: ["events", "quiet_minutes", "hourly_cap"],
  daily: [...filters, "digest_hour"],
  weekly: [...filters, "digest_hour"],
});
