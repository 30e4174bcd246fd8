// The checker keeps what was typed in this tab's history, so Back and reload bring the findings back.
"use strict";

{
  const form = document.getElementById("filters");
  const fields = ["text", "cluster", "release"].map((name) => form.elements[name]);
  const remember = () => history.replaceState({ ...history.state, typed: fields.map(({ value }) => value) }, "");

  form.addEventListener("change", remember);
  form.addEventListener("htmx:beforeRequest", remember);
  addEventListener("hashchange", remember);

  addEventListener("pageshow", () => {
    const typed = history.state?.typed;
    if (!typed) return;
    fields.forEach((field, index) => (field.value = typed[index]));
    form.requestSubmit();
  });
}
