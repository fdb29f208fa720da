// What the analyst is doing with the marks: the selected one, the one being drawn, and their keys.

import { MarkEditor } from "./mark-editor.js";
import { NORMAL } from "./marks.js";
import { clamp } from "./review.js";

/** The half-open range that holds both frames. */
export const between = (one, other) => ({ start_frame: Math.min(one, other), end_frame: Math.max(one, other) + 1 });

export class Annotator {
  #selected = null;
  #lastLabel;
  /** The frame at which "Mark in" was pressed. */
  inFrame = null;
  /** The frames of a mark that is being drawn or resized; in the latter case, with its `entry`. */
  draft = null;
  isLooping = false;

  constructor(root, onChange) {
    this.onChange = onChange;
    this.editor = new MarkEditor(root, this);
  }

  show(review, marks, player) {
    if (marks !== this.marks) {
      if (this.marks) this.marks.onChange = () => {};
      this.#lastLabel = review.firstLabel;
      this.#reset();
    }
    Object.assign(this, { review, marks, player });
    marks.onChange = () => this.#changed();
    marks.follow([...review.events, review.peak]);
    this.editor.suggest(review.suggestedLabels);
    this.#changed();
  }

  get selected() { return this.#selected?.mark ? this.#selected : null; }

  select(entry) {
    if (entry !== this.#selected) this.isLooping = false;
    this.#selected = entry;
    this.#changed();
  }

  follow(frame) { if (this.inFrame !== null) this.sketch(between(this.inFrame, frame)); }

  sketch(draft) {
    this.draft = draft;
    this.onChange();
  }

  /** An edge is placed by looking at its frame, unless the video is being watched. */
  preview(frame) { if (this.player.video.paused) this.player.seek(frame); }

  /** Save the draft. A new mark gets the label that was last given. */
  finish() {
    const { entry, ...frames } = this.draft;
    this.draft = this.inFrame = null;
    if (entry?.mark) this.marks.set(entry, { ...entry.mark, ...frames });
    this.select(entry ?? this.marks.add({ ...frames, label: this.#lastLabel, note: "" }));
  }

  edit(fields, options) {
    if (!this.selected) return;
    this.#lastLabel = fields.label ?? this.#lastLabel;
    this.marks.set(this.selected, { ...this.selected.mark, ...fields }, options);
  }

  decide(event, isConfirmed) { this.marks.decide(event, isConfirmed); }

  #decideAtPlayhead(isConfirmed) {
    const { frame } = this.player;
    const event = [...this.review.events, this.review.peak].find((each) => each.start_frame <= frame && frame < each.end_frame);
    if (event) this.decide(event, isConfirmed);
  }

  #nudgeStart(step) {
    if (!this.selected) return;
    const { start_frame, end_frame } = this.selected.mark;
    this.edit({ start_frame: clamp(start_frame + step, 0, end_frame - 1) });
    this.preview(this.selected.mark.start_frame);
  }

  #nudgeEnd(step) {
    if (!this.selected) return;
    const { start_frame, end_frame } = this.selected.mark;
    this.edit({ end_frame: clamp(end_frame + step, start_frame + 1, this.review.frameCount) });
    this.preview(this.selected.mark.end_frame - 1);
  }

  #reset() {
    this.#selected = this.draft = this.inFrame = null;
    this.isLooping = false;
  }

  #changed() {
    this.isLooping &&= Boolean(this.selected);
    this.player.loop = this.isLooping ? this.selected.mark : null;
    this.editor.render();
    this.onChange();
  }

  actions = {
    markIn: () => {
      this.inFrame = this.player.frame;
      this.follow(this.inFrame);
      this.select(null);
    },
    markOut: () => this.inFrame !== null && this.draft && this.finish(),
    markNormal: () => this.edit({ label: NORMAL }),
    editLabel: () => this.editor.focusLabel(),
    confirm: () => this.#decideAtPlayhead(true),
    dismiss: () => this.#decideAtPlayhead(false),
    startEarlier: () => this.#nudgeStart(-1),
    startLater: () => this.#nudgeStart(1),
    endEarlier: () => this.#nudgeEnd(-1),
    endLater: () => this.#nudgeEnd(1),
    nextMark: () => {
      const inTime = this.marks.entries.toSorted((a, b) => a.mark.start_frame - b.mark.start_frame);
      const ahead = this.selected ? inTime[inTime.indexOf(this.selected) + 1] : inTime.find(({ mark }) => mark.end_frame > this.player.frame);
      this.select(ahead ?? inTime[0]);
      if (this.selected) this.player.seek(this.selected.mark.start_frame);
    },
    toggleLoop: () => {
      this.isLooping = !this.isLooping;
      this.#changed();
      if (!this.isLooping) return;
      this.player.seek(this.selected.mark.start_frame);
      if (this.player.video.paused) this.player.togglePlay();
    },
    deleteMark: () => this.selected && this.marks.set(this.selected, null),
    deselect: () => (this.#reset(), this.#changed()),
    undo: () => this.select(this.marks.undo() ?? this.selected),
    redo: () => this.select(this.marks.redo() ?? this.selected),
  };
}
