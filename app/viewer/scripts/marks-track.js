// The timeline's row of marks: drag to draw one, click to select it, and drag an edge to move that.

import { between } from "./annotator.js";
import { NORMAL } from "./marks.js";

const HEIGHT = 24;
const REACH_PIXELS = 5;
const DESCRIBED_CHARACTERS = 240;
const [CONFIRMED, DISMISSED] = ["#d6336c", "#2b8a3e"];

const lengthOf = ({ mark }) => mark.end_frame - mark.start_frame;
const colourOf = ({ label }) => (label === NORMAL ? DISMISSED : CONFIRMED);
const textOf = ({ label, note }) => (note ? `${label} · ${note}` : label);

export function marksTrack(review, marks, annotator) {
  /** The shortest, because a longer one can be reached beside it. */
  function entryAt({ offsetTo }) {
    const isHit = ({ mark }) => offsetTo(mark.start_frame) <= REACH_PIXELS && offsetTo(mark.end_frame) >= -REACH_PIXELS;
    return marks.entries.filter(isHit).sort((a, b) => lengthOf(a) - lengthOf(b))[0] ?? null;
  }

  /** The entry whose edge is under the pointer, and the frame at its other end. */
  function edgeAt(pointer) {
    for (const entry of [annotator.selected, entryAt(pointer)].filter(Boolean)) {
      const { start_frame, end_frame } = entry.mark;
      const [toStart, toEnd] = [start_frame, end_frame].map((frame) => Math.abs(pointer.offsetTo(frame)));
      if (Math.min(toStart, toEnd) <= REACH_PIXELS) return { entry, anchor: toStart < toEnd ? end_frame - 1 : start_frame };
    }
    return null;
  }

  function drawBar(context, view, mark, { isSelected, isSaved }) {
    const left = view.x(review.seconds[mark.start_frame]);
    const width = Math.max(3, view.x(review.seconds[mark.end_frame]) - left);
    if (left > view.width || left + width < 0) return;
    context.save();
    context.beginPath();
    context.roundRect(left, 1, width, HEIGHT - 2, 3);
    context.clip();
    context.fillStyle = mark.label ? colourOf(mark) : view.colours.primary;
    context.globalAlpha = isSaved ? 1 : 0.6;
    context.fill();
    Object.assign(context, { globalAlpha: 1, fillStyle: "white" });
    if (mark.label && width > 30) context.fillText(textOf(mark), Math.max(left, 0) + 8, HEIGHT / 2 + 1);
    Object.assign(context, { strokeStyle: isSelected ? view.colours.ink : view.colours.panel, lineWidth: isSelected ? 3 : 1 });
    context.stroke();
    context.fillStyle = view.colours.ink;
    if (isSelected && width > 16) for (const x of [left, left + width - 4]) context.fillRect(x, 0, 4, HEIGHT);
    context.restore();
  }

  /** A mark that a later one covers shows as a strip, so that it can still be found. */
  function drawCovered(context, view) {
    const { entries } = marks;
    entries.forEach(({ mark }, n) => {
      const covers = (later) => later.mark.start_frame <= mark.start_frame && mark.end_frame <= later.mark.end_frame;
      if (entries[n] === annotator.selected || !entries.slice(n + 1).some(covers)) return;
      const [left, right] = [mark.start_frame, mark.end_frame].map((frame) => view.x(review.seconds[frame]));
      const strip = [left, HEIGHT - 5, Math.max(3, right - left), 4];
      Object.assign(context, { fillStyle: colourOf(mark), strokeStyle: view.colours.panel });
      context.fillRect(...strip);
      context.strokeRect(...strip);
    });
  }

  return {
    label: "Marks",
    height: HEIGHT,
    gap: 4,
    cursor: (pointer) => (edgeAt(pointer) ? "ew-resize" : entryAt(pointer) ? "pointer" : null),
    describe(frame) {
      const here = marks.entries.filter(({ mark }) => mark.start_frame <= frame && frame < mark.end_frame);
      return here.map(({ mark }) => textOf(mark).slice(0, DESCRIBED_CHARACTERS)).reverse().join("\n") || "Drag to mark";
    },
    grab(pointer, { startsAnew }) {
      const { entry, anchor } = (!startsAnew && edgeAt(pointer)) || { anchor: pointer.frame };
      return {
        click: () => annotator.select(entryAt(pointer)),
        move(frame) {
          annotator.preview(frame);
          annotator.sketch({ entry, ...between(anchor, frame) });
        },
        drop: () => annotator.draft && annotator.finish(),
        cancel: () => annotator.sketch(null),
      };
    },
    draw(context, view) {
      const { draft, selected } = annotator;
      context.fillStyle = view.colours.panel;
      context.fillRect(0, 0, view.width, HEIGHT);
      context.fillStyle = view.colours.faint;
      if (!marks.entries.length && !draft) context.fillText("Drag here to mark an interval, or press I and O", 5, HEIGHT / 2 + 1);
      // The selected mark goes on top, where its edges can be seen.
      for (const entry of marks.entries.toSorted((a, b) => (a === selected) - (b === selected))) {
        if (entry !== draft?.entry) drawBar(context, view, entry.mark, { isSelected: entry === selected, isSaved: Boolean(entry.saved) });
      }
      drawCovered(context, view);
      if (draft) drawBar(context, view, { ...draft.entry?.mark, ...draft }, { isSelected: true });
    },
  };
}
