// Draws tracks on one time axis, and turns the pointer into seeking, panning, zooming and hovering.
// A track with `grab(pointer)` takes the drags that start on it, and those made with Shift.

import { clamp, spanAt } from "./review.js";

const DRAG_PIXELS = 4;
const MIN_VISIBLE_FRAMES = 12;

export class Timeline {
  #drag = null;
  #frame = 0;
  #stale = new Set();
  tracks = [];

  /** `onHover` gets the pointer event, its frame and its track; or nothing when the pointer leaves. */
  constructor(element, { onSeek, onHover, onDrawn }) {
    Object.assign(this, { element, onSeek, onHover, onDrawn });
    this.canvas = element.querySelector("canvas");
    this.playhead = element.querySelector(".playhead");
    this.canvas.addEventListener("pointerdown", (event) => this.#press(event));
    this.canvas.addEventListener("pointermove", (event) => this.#move(event));
    this.canvas.addEventListener("pointerup", (event) => this.#release(event));
    this.canvas.addEventListener("pointercancel", () => (this.#drag?.gesture?.cancel(), (this.#drag = null)));
    this.canvas.addEventListener("pointerleave", () => onHover());
    this.canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    new ResizeObserver(() => (this.#measure(), this.redraw())).observe(element);
    this.#measure();
  }

  /** Only when it changes, since asking the browser for a size is too slow to do for each point. */
  #measure() {
    const { clientWidth } = this.element;
    this.gutter = Math.round(clamp(clientWidth * 0.25, 150, 280));
    this.width = Math.max(1, clientWidth - this.gutter);
  }

  #x(seconds) { return ((seconds - this.start) / this.length) * this.width; }
  #timeAt(event) { return this.start + ((event.offsetX - this.gutter) / this.width) * this.length; }
  #frameAt(event) { return this.review.frameAt(this.#timeAt(event)); }

  #pointer(event) {
    return { frame: this.#frameAt(event), offsetTo: (frame) => this.gutter + this.#x(this.review.seconds[frame]) - event.offsetX };
  }

  show(review, tracks, { keepView }) {
    Object.assign(this, { review, tracks });
    if (keepView) this.redraw();
    else this.fit();
  }

  fit() { this.#setView(0, this.review.duration); }

  zoom(factor, anchor = this.review.seconds[this.#frame]) {
    const { duration, frameCount } = this.review;
    const length = clamp(this.length / factor, Math.min(1, MIN_VISIBLE_FRAMES / frameCount) * duration, duration);
    const share = (anchor - this.start) / this.length;
    this.#setView(anchor - (share >= 0 && share <= 1 ? share : 0.5) * length, length);
  }

  /** Move the playhead. The view turns the page when the playhead leaves it, unless it is held. */
  follow(frame) {
    const isVisible = (each) => this.#x(this.review.middleOf(each)) >= 0 && this.#x(this.review.middleOf(each)) <= this.width;
    const wasPannedAway = Math.abs(frame - this.#frame) < 30 && !isVisible(this.#frame);
    this.#frame = frame;
    if (!isVisible(frame) && !wasPannedAway && !this.#drag) {
      this.#setView(this.review.seconds[frame] - 0.1 * this.length, this.length);
    }
    this.#placePlayhead();
  }

  /** All tracks, or only one whose size has not changed. */
  redraw(track = null) {
    if (!this.review) return;
    if (!this.#stale.size) requestAnimationFrame(() => this.#drawStale());
    this.#stale.add(track);
  }

  #drawStale() {
    const stale = this.#stale;
    this.#stale = new Set();
    if (!this.element.isConnected) return;
    if (stale.has(null)) return this.#draw();
    const context = this.canvas.getContext("2d");
    const view = this.#view(context);
    for (const track of this.tracks.filter((each) => stale.has(each))) this.#drawTrack(context, view, track);
  }

  #setView(start, length) {
    Object.assign(this, { start: clamp(start, 0, this.review.duration - length), length });
    this.redraw();
  }

  #placePlayhead() {
    const x = this.#x(this.review.middleOf(Math.min(this.#frame, this.review.frameCount - 1)));
    this.playhead.hidden = !(x >= 0 && x <= this.width);
    this.playhead.style.translate = `${this.gutter + x}px`;
  }

  #draw() {
    const { canvas, gutter, width } = this;
    const height = this.tracks.reduce((sum, track) => sum + track.height + (track.gap ?? 0), 0);
    canvas.style.height = `${height}px`;
    [canvas.width, canvas.height] = [gutter + width, height].map((side) => Math.round(side * devicePixelRatio));
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    context.textBaseline = "middle";
    const view = this.#view(context);
    let top = 0;
    for (const track of this.tracks) {
      track.top = top;
      track.heading?.style.setProperty("inset", `${top}px ${width + 10}px auto 0`);
      context.font = `${track.isMinor ? 400 : 600} 13px ${view.font}`;
      context.fillStyle = track.isMinor ? view.colours.ink : view.colours.faint;
      if (!track.heading) context.fillText(shortened(context, track.label, gutter - 10), 0, top + track.height / 2);
      this.#drawTrack(context, view, track);
      top += track.height + (track.gap ?? 0);
    }
    this.#placePlayhead();
    this.onDrawn();
  }

  #drawTrack(context, view, track) {
    context.save();
    context.font = `12px ${view.font}`;
    context.translate(this.gutter, track.top);
    context.beginPath();
    context.rect(0, 0, view.width, track.height);
    context.clip();
    context.clearRect(0, 0, view.width, track.height);
    track.draw(context, view);
    context.restore();
  }

  #view(context) {
    const { review, start, length, width } = this;
    const style = getComputedStyle(this.element);
    const theme = (name) => style.getPropertyValue(`--st-${name}-color`);
    const isLightInk = Number(style.color.match(/\d+/)[0]) > 128;
    const x = (seconds) => this.#x(seconds);
    const frames = Int32Array.from({ length: width + 1 }, (_, column) => review.frameAt(start + (column / width) * length));
    const spansIn = (edges) => frames.map((frame) => spanAt(edges, frame));
    const usualSpans = spansIn(review.edges);
    return {
      start, length, width, x,
      font: style.fontFamily,
      colours: {
        ink: style.color,
        faint: `color-mix(in srgb, ${style.color} 62%, transparent)`,
        panel: theme("secondary-background"),
        primary: theme("primary"),
        scheme: isLightInk ? "dark" : "light",
      },
      fillFrames(first, end, height) {
        const left = x(review.seconds[first]);
        context.fillRect(left, 0, Math.max(2, x(review.seconds[end]) - left), height);
      },
      // Each pixel keeps its highest value, so that a brief peak survives in a long video.
      columnPeaks: (values, edges = review.edges) => peaksOf(values, edges === review.edges ? usualSpans : spansIn(edges)),
    };
  }

  #trackAt(event) { return this.tracks.findLast((track) => track.top <= event.offsetY); }

  #press(event) {
    if (event.button !== 0 || !this.review || event.offsetX < this.gutter) return;
    const isWhole = this.length >= this.review.duration;
    const track = event.shiftKey ? this.tracks.find((each) => each.grab) : this.#trackAt(event);
    const gesture = track?.grab?.(this.#pointer(event), { startsAnew: event.shiftKey });
    this.#drag = { x: event.offsetX, start: this.start, scrubs: isWhole || track?.scrubs, gesture };
    this.canvas.setPointerCapture(event.pointerId);
  }

  #move(event) {
    const drag = this.#drag;
    if (!this.review) return;
    if (!drag) return this.#hover(event);
    drag.hasMoved ||= Math.abs(event.offsetX - drag.x) > DRAG_PIXELS;
    if (!drag.hasMoved) return;
    this.onHover();
    if (drag.gesture) drag.gesture.move(this.#frameAt(event));
    else if (drag.scrubs) this.onSeek(this.#frameAt(event));
    else this.#setView(drag.start - ((event.offsetX - drag.x) / this.width) * this.length, this.length);
  }

  #hover(event) {
    const track = this.#trackAt(event);
    this.canvas.style.cursor = track?.cursor?.(this.#pointer(event)) ?? "";
    this.onHover(event, this.#frameAt(event), track, event.offsetX < this.gutter);
  }

  #release(event) {
    const drag = this.#drag;
    if (!drag) return;
    if (drag.hasMoved) drag.gesture?.drop();
    else {
      drag.gesture?.click();
      this.onSeek(this.#frameAt(event));
    }
    this.#drag = null;
  }

  #wheel(event) {
    if (!this.review) return;
    const sideways = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX;
    if (event.ctrlKey || event.metaKey) this.zoom(Math.exp(-clamp(event.deltaY, -50, 50) / 100), this.#timeAt(event));
    else if (Math.abs(sideways) >= Math.abs(event.deltaY)) this.#setView(this.start + (sideways / this.width) * this.length, this.length);
    else return; // an ordinary wheel scrolls the page
    event.preventDefault();
  }
}

function peaksOf(values, spans) {
  const peaks = new values.constructor(spans.length - 1);
  for (let column = 0; column < peaks.length; column++) {
    let peak = 0;
    for (let span = spans[column], last = spans[column + 1]; span <= last; span++) if (values[span] > peak) peak = values[span];
    peaks[column] = peak;
  }
  return peaks;
}

function shortened(context, text, width) {
  let kept = text;
  while (kept && context.measureText(kept === text ? text : `${kept}…`).width > width) kept = kept.slice(0, -1);
  return kept === text ? text : `${kept.trimEnd()}…`;
}
