// This script lets an admin form hide the fields that the choice in one of its menus doesn't use.
"use strict";

// `uses` lists the fields for each of the menu's values. A field with an error stays in view.
function showFieldsFor(menuId, uses) {
  document.addEventListener("DOMContentLoaded", () => {
    const menu = document.getElementById(menuId);
    if (!menu) return;
    const show = () => {
      for (const name of Object.values(uses).flat()) {
        const row = document.querySelector(`.form-row.field-${name}`);
        row.classList.toggle("hidden", !uses[menu.value].includes(name) && !row.matches(".errors"));
      }
    };
    menu.addEventListener("change", show);
    show();
  });
}
