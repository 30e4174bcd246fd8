// This script changes a part of the page into its new version, and keeps what the reader is doing in it.
"use strict";

const ROW = ":is(tr, tbody)[id]";

const toggledByReader = new WeakSet();
document.addEventListener("click", ({ target }) => {
  const summary = target.closest("summary");
  if (summary) toggledByReader.add(summary.parentElement);
});

function isEdited(field) {
  if (field.matches("select")) return [...field.options].some((it) => it.selected !== it.defaultSelected && (it.index > 0 || it.defaultSelected));
  return field.matches("input, textarea") && (field.checked !== field.defaultChecked || (!field.matches("[type=checkbox], [type=radio]") && field.value !== field.defaultValue));
}

function isInUse(row) {
  const selection = getSelection();
  return (
    row.contains(document.activeElement) ||
    (!selection.isCollapsed && (row.contains(selection.anchorNode) || row.contains(selection.focusNode))) ||
    [...row.querySelectorAll("details[open]")].some((it) => toggledByReader.has(it)) ||
    [...row.querySelectorAll("input, textarea, select")].some(isEdited)
  );
}

/** A row that has left the list stays, marked as gone, for as long as the reader uses it. */
function holdRows(rows, fresh) {
  const counterpart = (row) => row.id && fresh.querySelector(`#${CSS.escape(row.id)}`);
  for (const row of rows.filter((it) => !counterpart(it))) {
    const copy = Object.assign(row.cloneNode(true), { title: "This row is no longer in the list." });
    copy.classList.add("gone");
    let next = row.nextElementSibling;
    while (next && !counterpart(next)) next = next.nextElementSibling;
    if (next) counterpart(next).before(copy);
    else fresh.querySelector(`${row.localName}[id]`)?.parentElement.append(copy);
  }
}

/** Return a function that scrolls the rows that are being read back to where they are now. */
function rememberScroll(rows, rowsInUse) {
  const top = (row) => row.getBoundingClientRect().top;
  const isOnScreen = (row) => row.getBoundingClientRect().bottom > 0 && top(row) < innerHeight;
  let anchors = rowsInUse.filter(isOnScreen);
  if (!anchors.length && rows.length && top(rows[0]) < 0) anchors = rows.filter(isOnScreen);
  const before = new Map(anchors.map((row) => [row, top(row)]));
  return () => {
    // The median leaves out a row that jumped to another place in the list.
    const shifts = anchors.filter((row) => row.isConnected).map((row) => top(row) - before.get(row));
    if (shifts.length) scrollBy(0, shifts.sort((a, b) => a - b)[shifts.length >> 1]);
  };
}

/** Return a function that restores the focus and the selection, which moving a row drops. */
function rememberFocus() {
  const { activeElement } = document;
  const { isCollapsed, anchorNode, anchorOffset, focusNode, focusOffset } = getSelection();
  const within = (node, offset) => [node, Math.min(offset, node.length ?? node.childNodes.length)];
  return () => {
    if (activeElement !== document.activeElement) activeElement.focus({ preventScroll: true });
    if (isCollapsed || !anchorNode.isConnected || !focusNode.isConnected) return;
    getSelection().setBaseAndExtent(...within(anchorNode, anchorOffset), ...within(focusNode, focusOffset));
  };
}

function belongsToReader(node) {
  if (!(node instanceof Element)) return false;
  const isTypedIn = node === document.activeElement && node.matches("input, textarea, select");
  return isTypedIn || isEdited(node);
}

function morphGently(region, fresh) {
  const rows = [...region.querySelectorAll(ROW)].filter((row) => !region.contains(row.closest("[data-keep]")));
  const rowsInUse = rows.filter(isInUse);
  const restorers = [rememberFocus(), rememberScroll(rows, rowsInUse)];
  holdRows(rowsInUse, fresh);
  Idiomorph.morph(region, fresh, {
    callbacks: {
      beforeNodeMorphed(node, next) {
        // A script has filled a `data-keep` element, so the server's version of it is empty.
        if (node.dataset && "keep" in node.dataset && "keep" in next.dataset) return false;
        return !(belongsToReader(node) && node.name === next.name);
      },
      beforeAttributeUpdated: (name, node) => !(name === "open" && toggledByReader.has(node)),
      afterNodeAdded: (node) => node.matches?.(ROW) && node.classList.add("arrived"),
    },
  });
  for (const restore of restorers) restore();
}
