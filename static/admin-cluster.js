// This script hides the fields that the chosen credentials don't use, and clears an outdated test.
"use strict";

document.addEventListener("input", () => document.getElementById("test-result")?.remove());

document.addEventListener("DOMContentLoaded", () => {
  const kind = document.getElementById("id_access");
  if (!kind) return;
  const route = ["verify_tls", "proxy_url", "proxy_login"];
  const uses = {
    token: ["url", "token", "ca_certificate", ...route],
    pasted: ["kubeconfig", "context", ...route],
    in_cluster: [],
    "": [], // A discovered cluster has no credentials of its own.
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
