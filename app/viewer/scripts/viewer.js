// Connects the player, the timeline, the side panel and the marks, and gives them their keys.

import { Annotator } from "./annotator.js";
import { Comparison } from "./comparison.js";
import { Forecast } from "./forecast.js";
import { Marks } from "./marks.js";
import { marksTrack } from "./marks-track.js";
import { Panel } from "./panel.js";
import { Pictures } from "./pictures.js";
import { Player } from "./player.js";
import { Region } from "./region.js";
import { Review, clamp, clockTime, fetchOrExplain } from "./review.js";
import { Timeline } from "./timeline.js";
import * as tracks from "./tracks.js";

const SPEEDS = [0.25, 0.5, 1, 2, 4, 8];
const FIRST_ROWS = 10;
const MAX_ROWS = 400; // a taller canvas fails in some browsers
const REST_MS = 150;
const KEYS = {
  " ": "togglePlay", k: "togglePlay", ArrowLeft: "stepBack", ArrowRight: "stepForward",
  "[": "slower", "]": "faster", n: "nextEvent", p: "previousEvent",
  "+": "zoomIn", "=": "zoomIn", "-": "zoomOut", 0: "fit", f: "fullScreen",
  i: "markIn", o: "markOut", y: "confirm", x: "dismiss", m: "nextMark", e: "editLabel", l: "toggleLoop",
  ",": "startEarlier", ".": "startLater", "<": "endEarlier", ">": "endLater",
  Delete: "deleteMark", Backspace: "deleteMark", Escape: "deselect",
};
const CONTROL_KEYS = { z: "undo", Z: "redo", y: "redo" };

export function show(root, component) {
  root.viewer ??= new Viewer(root);
  root.viewer.update(component.data);
}

class Viewer {
  #data = {};
  #showsAllRows = false;
  #hovered = null;
  #timers = {};
  #dismissals;
  #truth = null;

  constructor(root) {
    this.root = root;
    this.$ = (selector) => root.querySelector(selector);
    this.video = this.$("video");
    this.panel = new Panel(root, {
      onChoose: (event) => this.player.seek(event.start_frame),
      onDecide: (event, isConfirmed) => this.annotator.decide(event, isConfirmed),
    });
    this.annotator = new Annotator(root, () => this.#showMarks());
    this.comparison = new Comparison(root, () => this.timeline.redraw());
    this.forecast = new Forecast(root, () => this.review && (this.#layOut(true), this.#follow(this.player.frame)));
    this.region = new Region(root, this.video);
    this.timeline = new Timeline(this.$(".timeline"), {
      onSeek: (frame) => this.player.seek(frame),
      onHover: (...hovered) => this.#hover(...hovered),
      onDrawn: () => this.#afterRest("stills", () => this.#fetchStills()),
    });
    this.#connectControls();
  }

  /** Playback is left alone unless the video itself is another. */
  async update(data) {
    const isSame = data.id === this.#data.id && data.version === this.#data.version;
    if (isSame) return;
    this.#data = data;
    if (data.id !== this.review?.id) this.#notice("Loading…");
    try {
      const [review, marks] = await Promise.all([Review.load(data.id, data.psi), Marks.load(data.id)]);
      if (this.#data === data) this.#open(review, marks, data.startS);
    } catch (error) {
      if (this.#data !== data) return;
      this.player?.close();
      this.review = null;
      delete this.root.dataset.video;
      this.#notice(error.message);
    }
  }

  #open(review, marks, startS) {
    const keepView = review.url("") === this.review?.url("") && review.unplayable === this.review.unplayable;
    Object.assign(this, { review, marks });
    this.#dismissals = marks.dismissals;
    if (!keepView) this.pictures = new Pictures(review, () => (this.timeline.redraw(), this.#drawHovered()));
    this.panel.show(review);
    this.comparison.show(review);
    this.forecast.show(review);
    this.#fetchPseudoLabels(review);
    this.#layOut(keepView);
    if (!keepView) this.#replacePlayer(review);
    this.annotator.show(review, marks, this.player);
    if (keepView) this.#follow(this.player.frame);
    else this.player.seek(review.frameAt(startS ?? 0));
    this.root.dataset.video = review.id;
  }

  #replacePlayer(review) {
    this.player?.close();
    this.player = new Player(this.video, review, {
      onFrame: (frame) => this.#follow(frame),
      onNotice: (text) => this.#notice(text),
    });
    this.$(".sound").hidden = !review.playsAsStored || Boolean(review.unplayable);
  }

  /** They depend on the whole dataset, so the video does not wait for them. */
  async #fetchPseudoLabels(review) {
    if (!review.getsPseudoLabels) return;
    review.pseudoLabels = { remark: "Computing…" };
    review.pseudoLabels = await fetchOrExplain(review.url("pseudo-labels"))
      .then(async (response) => ({ ranges: await response.json() }))
      .catch((error) => ({ remark: error.message }));
    if (review === this.review) this.#layOut(true);
  }

  #showMarks() {
    if (!this.review) return;
    this.panel.showVerdicts(this.marks);
    if (!this.marks.hasUnsaved) this.#followDismissals().catch(() => {}); // the next save tries again
    if (JSON.stringify(this.#truth) === JSON.stringify(this.marks.truth)) this.timeline.redraw(this.marksRow);
    else this.#layOut(true);
  }

  /** A dismissal ends its look-alikes, and taking it back brings them back. */
  async #followDismissals() {
    const [{ review, marks }, data] = [this, this.#data];
    if (marks.dismissals === this.#dismissals) return;
    this.#dismissals = marks.dismissals;
    const latest = await Review.load(data.id, data.psi);
    const isChanged = JSON.stringify(latest.events) !== JSON.stringify(review.events);
    if (isChanged && this.#data === data && this.#dismissals === marks.dismissals) this.#open(latest, marks);
  }

  #layOut(keepView) {
    const { review } = this;
    this.#truth = this.marks.truth;
    const available = Math.min(review.prompts.length, MAX_ROWS);
    const rows = this.#showsAllRows ? available : Math.min(available, FIRST_ROWS);
    this.filmstrip = tracks.filmstripTrack(review, this.pictures);
    this.marksRow = marksTrack(review, this.marks, this.annotator);
    this.timeline.show(
      review,
      [
        tracks.axisTrack(review),
        ...(review.sheet ? [this.filmstrip] : []),
        tracks.scoreTrack(review, this.comparison),
        ...(review.skimmed.length ? [tracks.skimTrack(review.skimmed)] : []),
        ...(review.horizons.length ? [tracks.forecastTrack(review, this.forecast)] : []),
        this.marksRow,
        ...(this.#truth ? [tracks.truthTrack(this.#truth)] : []),
        ...(review.pseudoLabels ? [tracks.pseudoLabelTrack(review.pseudoLabels)] : []),
        ...(review.motion ? [tracks.motionTrack(review)] : []),
        ...(rows ? [tracks.legendTrack(review)] : []),
        ...Array.from({ length: rows }, (_, row) => tracks.promptTrack(review, row)),
      ],
      { keepView },
    );
    this.$(".rows").hidden = available <= FIRST_ROWS;
    const offer = `Show ${this.#showsAllRows ? `the best ${FIRST_ROWS}` : available} prompts`;
    if (this.$(".rows").textContent !== offer) this.$(".rows").textContent = offer;
  }

  #follow(frame) {
    const { review } = this;
    if (!review) return;
    this.root.dataset.frame = frame;
    const time = review.seconds[frame];
    const parts = [`${clockTime(time, 2)} / ${clockTime(review.duration)}`, `frame ${frame}`, review.wallClock(time)?.slice(0, 19)];
    this.$(".position").value = parts.filter(Boolean).join("  ·  ");
    this.timeline.follow(frame);
    this.panel.follow(frame);
    this.annotator.follow(frame);
    this.region.follow(review, frame, this.forecast.at(frame));
    this.#afterRest("address", () => {
      const address = new URL(location);
      if (address.searchParams.get("video") !== String(review.id)) return;
      address.searchParams.set("t", review.middleOf(frame).toFixed(3));
      if (this.forecast.chosen) address.searchParams.set("horizon", this.forecast.chosen);
      history.replaceState(history.state, "", address);
    });
  }

  #notice(text) { this.$(".notice").textContent = text; }

  #afterRest(name, action) {
    clearTimeout(this.#timers[name]);
    this.#timers[name] = setTimeout(() => this.root.isConnected && action(), REST_MS);
  }

  #fetchStills() {
    const hovered = this.#hovered === null ? [] : [this.#hovered];
    this.pictures.want([...hovered, ...this.filmstrip.exactFrames]);
  }

  #hover(event, frame, track, isOnLabel) {
    const tooltip = this.$(".tooltip");
    tooltip.hidden = !this.review || !event || (isOnLabel && !track?.isMinor);
    this.#hovered = tooltip.hidden || isOnLabel ? null : frame;
    if (tooltip.hidden) return;
    const time = this.review.seconds[frame];
    const when = this.review.wallClock(time)?.slice(11) ?? clockTime(time, 2);
    tooltip.querySelector("canvas").hidden = isOnLabel || !this.review.sheet;
    tooltip.querySelector("b").textContent = isOnLabel ? track.label : (track?.describe?.(frame) ?? "");
    tooltip.querySelector("span").textContent = isOnLabel ? "" : `${when} · frame ${frame}`;
    this.#drawHovered();
    tooltip.style.left = `${clamp(event.clientX - tooltip.offsetWidth / 2, 4, innerWidth - tooltip.offsetWidth - 4)}px`;
    tooltip.style.top = `${Math.max(4, this.$(".timeline").getBoundingClientRect().top - tooltip.offsetHeight - 2)}px`;
    this.#afterRest("stills", () => this.#fetchStills());
  }

  #drawHovered() {
    if (this.#hovered === null) return;
    const canvas = this.$(".tooltip canvas");
    [canvas.width, canvas.height] = [320, Math.round(320 / this.pictures.aspect)];
    this.pictures.draw(canvas.getContext("2d"), this.#hovered, 0, 0, canvas.width, canvas.height);
  }

  #step(direction, bySecond) {
    const { player, review } = this;
    this.video.pause();
    player.seek(bySecond ? review.frameAt(review.middleOf(player.frame) + direction) : player.frame + direction);
  }

  #setSpeed(speed) {
    this.video.defaultPlaybackRate = this.video.playbackRate = this.$(".speed").value = speed;
  }

  #changeSpeed(steps) {
    this.#setSpeed(SPEEDS[clamp(SPEEDS.indexOf(this.video.playbackRate) + steps, 0, SPEEDS.length - 1)]);
  }

  #goToEvent(event) { if (event) this.player.seek(event.start_frame); }

  #actions = {
    togglePlay: () => this.player.togglePlay(),
    stepBack: (event) => this.#step(-1, event.shiftKey),
    stepForward: (event) => this.#step(1, event.shiftKey),
    slower: () => this.#changeSpeed(-1),
    faster: () => this.#changeSpeed(1),
    nextEvent: () => this.#goToEvent(this.review.events.find((each) => each.start_frame > this.player.frame)),
    previousEvent: () => {
      // While it plays, the event that has only just begun is not the one that is meant.
      const now = this.review.seconds[this.player.frame] - (this.video.paused ? 0 : 1);
      this.#goToEvent(this.review.events.findLast((each) => each.start_s < now));
    },
    zoomIn: () => this.timeline.zoom(2),
    zoomOut: () => this.timeline.zoom(0.5),
    fit: () => this.timeline.fit(),
    fullScreen: () => (document.fullscreenElement ? document.exitFullscreen() : this.$(".stage").requestFullscreen()),
    toggleSound: () => {
      this.video.muted = !this.video.muted;
      this.$(".sound").textContent = this.video.muted ? "Sound off" : "Sound on";
    },
    toggleRows: () => {
      this.#showsAllRows = !this.#showsAllRows;
      this.#layOut(true);
    },
  };

  #connectControls() {
    const act = (name, event) => this.review && (this.#actions[name] ?? this.annotator.actions[name])(event);
    for (const button of this.root.querySelectorAll("[data-do]")) {
      button.onclick = (event) => act(button.dataset.do, event);
    }
    this.video.onclick = (event) => act("togglePlay", event);
    this.video.onplay = this.video.onpause = this.video.onemptied = () =>
      this.root.classList.toggle("playing", !this.video.paused);
    const speed = this.$(".speed");
    speed.append(...SPEEDS.map((each) => new Option(`${each}×`, each, each === 1, each === 1)));
    speed.onchange = () => (this.#setSpeed(Number(speed.value)), speed.blur());
    // Keys work wherever the focus is, except where the user is typing.
    const onKey = (event) => {
      const isTyping = event.composedPath()[0].closest?.("input, textarea, select, [role=dialog], [role=menu]");
      const isShortcut = event.metaKey || (event.ctrlKey && !event.altKey);
      const letter = event.key?.toLowerCase();
      const name = isShortcut ? CONTROL_KEYS[event.shiftKey ? letter?.toUpperCase() : letter] : (KEYS[event.key] ?? KEYS[letter]);
      if (!name || isTyping) return;
      act(name, event);
      if (event.key === "Escape") return; // it also closes menus
      event.preventDefault();
      event.stopPropagation();
    };
    const gone = new AbortController();
    document.addEventListener("keydown", onKey, { capture: true, signal: gone.signal });
    addEventListener("focus", () => this.review && this.marks.refresh(), { signal: gone.signal });
    // Streamlit tells a component neither that the theme changed nor, for certain, that it is gone.
    let ink;
    const watch = setInterval(() => {
      if (!this.root.isConnected) return (clearInterval(watch), gone.abort(), this.player?.close());
      if (ink !== (ink = getComputedStyle(this.root).color)) this.timeline.redraw();
    }, 250);
  }
}
