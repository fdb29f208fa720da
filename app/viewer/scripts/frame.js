// Runs once, whichever page opens first.

import { Marks } from "./marks.js";

const isTyping = (event) => event.composedPath()[0].closest?.("input, textarea, [contenteditable]");

function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

// A button acts on what is drawn, and the first click may draw something else in its place.
// Only those that browse, and say so in their key, take a quick series of clicks.
addEventListener("click", (event) => {
  const button = event.composedPath()[0].closest?.(".stButton, .stFormSubmitButton, .actions");
  if (event.detail > 1 && button && !button.closest("[class*=st-key-browse-]")) swallow(event);
}, { capture: true });

// For the same reason, a letter or Enter that is held down counts once.
addEventListener("keydown", (event) => {
  const isShortcut = event.ctrlKey || event.metaKey;
  if (event.repeat && /^([a-z]|enter)$/i.test(event.key) && !isShortcut && !isTyping(event)) swallow(event);
}, { capture: true });

Marks.sendLeftOver();
