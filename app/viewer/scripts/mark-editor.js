// The fields of the selected mark, and the line that says what marks do and whether they are saved.

import { NORMAL } from "./marks.js";
import { clockTime } from "./review.js";

const SAVE_STATES = { failed: "Not saved", saving: "Saving…", saved: "Saved" };

export class MarkEditor {
  #shown = null;
  #suggestions = new Set();

  constructor(root, annotator) {
    this.annotator = annotator;
    this.$ = (selector) => root.querySelector(selector);
    [this.label, this.note] = [this.$(".mark-label"), this.$(".mark-note")];
    this.#connectLabel();
    this.note.oninput = () => annotator.edit({ note: this.note.value }, { typedInto: "note" });
    this.note.onblur = () => annotator.marks.send();
    this.note.onkeydown = (event) => {
      if (["Enter", "Escape"].includes(event.key) && !event.isComposing) this.note.blur();
    };
    this.$(".mark-alert").onclick = () => annotator.marks.dismissNews();
    const reviewed = this.$(".reviewed");
    reviewed.onchange = () => (annotator.marks.setReviewed(reviewed.checked), reviewed.blur());
  }

  suggest(labels) {
    this.#suggestions = new Set(labels);
    this.$("#labels").replaceChildren(...[...this.#suggestions].map((label) => new Option(label)));
  }

  focusLabel() { this.label.focus(); }

  render() {
    const { marks, selected, inFrame } = this.annotator;
    const state = marks.problem ? "failed" : marks.hasUnsaved ? "saving" : "saved";
    const isUntouched = state === "saved" && !marks.entries.length && !marks.canUndo && !marks.reviewed;
    Object.assign(this.$(".save-state"), { value: SAVE_STATES[state], hidden: isUntouched }).dataset.state = state;
    this.$(".mark-alert").textContent = marks.problem ? `Not saved: ${marks.problem}` : marks.news;
    Object.assign(this.$(".mark-effect"), { textContent: marks.effect, title: marks.effect });
    this.$(".reviewed").checked = marks.reviewed;
    this.#button("markIn").ariaPressed = inFrame !== null;
    this.#button("markOut").disabled = inFrame === null;
    this.#button("undo").disabled = !marks.canUndo;
    this.$(".mark-editor").hidden = !selected;
    if (selected) this.#renderFields(selected);
    this.#shown = selected;
  }

  #button(action) { return this.$(`[data-do="${action}"]`); }

  #renderFields(entry) {
    const { start_frame, end_frame, label, note } = entry.mark;
    const [start, end] = [start_frame, end_frame].map((frame) => this.annotator.review.seconds[frame]);
    this.$(".mark-length").value = `frames ${start_frame}–${end_frame - 1} · ${(end - start).toFixed(1)} s`;
    this.$(".mark-start").value = clockTime(start, 2);
    this.$(".mark-end").value = clockTime(end, 2);
    this.#button("markNormal").ariaPressed = label === NORMAL;
    this.#button("toggleLoop").ariaPressed = this.annotator.isLooping;
    if (entry !== this.#shown || this.label.getRootNode().activeElement !== this.label) this.label.placeholder = label;
    for (const [field, text] of [[this.label, label], [this.note, note]]) {
      const isBeingTyped = entry === this.#shown && field.getRootNode().activeElement === field;
      if (!isBeingTyped) field.value = text;
    }
  }

  #connectLabel() {
    const { label } = this;
    // A browser suggests only what matches the text, so the present label steps back while one is chosen.
    label.onfocus = () => label.value === label.placeholder && (label.value = "");
    const known = () => [...this.#suggestions].find((each) => each.toLowerCase() === label.value.trim().toLowerCase());
    // It is saved as it is typed. An empty field stands for the label that was there before.
    const take = () => this.annotator.edit({ label: known() ?? (label.value.trim() || label.placeholder) }, { typedInto: "label" });
    label.oninput = (event) => {
      take();
      if (event.inputType === "insertReplacementText") this.note.focus();
    };
    label.onblur = () => {
      if (label.value.trim() && !known()) this.suggest([...this.#suggestions, label.value.trim()]);
      this.annotator.marks.send();
      this.render();
    };
    label.onkeydown = (event) => {
      if (event.isComposing) return;
      if (event.key === "Enter") this.note.focus();
      if (event.key === "Escape") (label.value = ""), take(), label.blur();
    };
  }
}
