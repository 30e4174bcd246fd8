// This script hides the fields that the chosen credentials don't use, and clears an outdated test.
"use strict";

document.addEventListener("input", () => document.getElementById("test-result")?.remove());

const route = ["verify_tls", "proxy_url", "proxy_login"];
showFieldsFor("id_access", {
  token: ["url", "token", "ca_certificate", ...route],
  pasted: ["kubeconfig", "context", ...route],
  in_cluster: [],
  "": [], // A discovered cluster has no credentials of its own.
});
