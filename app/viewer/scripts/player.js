// Plays a video frame-exactly: the file itself where the browser can, else converted pieces.

import { FragmentFeed } from "./feed.js";
import { clamp } from "./review.js";

const GAP_S = 10;

export class Player {
  #stop = new AbortController();
  #feed = null;
  #awaitsPiece = false;
  /** Frames to play over and over, as `{ start_frame, end_frame }`. */
  loop = null;

  /** `onFrame(number)` follows the picture; `onNotice(text)` says why there is none. */
  constructor(video, review, { onFrame, onNotice }) {
    Object.assign(this, { video, review, onFrame, onNotice, frame: 0 });
    const options = { signal: this.#stop.signal };
    video.addEventListener("error", () => this.#recover(), options);
    video.addEventListener("loadedmetadata", () => this.#start(), options);
    video.addEventListener("canplay", () => onNotice(""), options);
    video.addEventListener("ended", () => this.#end(), options);
    video.addEventListener("timeupdate", () => this.#skipGap(), options);
    // Pausing may let one more frame through, so settle on the one that the timeline shows.
    video.addEventListener("pause", () => video.ended || this.seek(this.frame), options);
    if (review.unplayable) onNotice(review.unplayable);
    else if (review.playsAsStored) video.src = review.url("file");
    else this.#convert();
    this.#follow();
  }

  seek(frame) {
    this.#setFrame(clamp(frame, 0, this.review.frameCount - 1));
    this.#awaitsPiece = this.#feed?.holds(this.frame) === false;
    if (this.video.readyState > 0) this.video.currentTime = this.review.middleOf(this.frame);
  }

  togglePlay() {
    if (!this.video.paused) return this.video.pause();
    if (this.frame === this.review.frameCount - 1) this.seek(0);
    this.video.play().catch(() => {}); // a pause or a new source interrupts it
  }

  close() {
    this.#stop.abort();
    this.video.removeAttribute("src");
    this.video.load();
  }

  /** A header can announce less than the file holds, and the browser would stop there. */
  #start() {
    const isCutShort = this.video.duration < this.review.seconds[this.review.frameCount - 1];
    if (isCutShort && !this.#feed) this.#convert();
    else this.seek(this.frame);
  }

  get #isPlaying() { return !this.video.paused && !this.video.seeking && !this.#awaitsPiece; }

  #setFrame(frame) {
    this.frame = frame;
    this.onFrame(frame);
  }

  #follow() {
    this.video.requestVideoFrameCallback((_, { mediaTime }) => {
      if (this.#stop.signal.aborted) return;
      if (this.#isPlaying) this.#advance(this.review.frameAt(mediaTime));
      this.#follow();
    });
  }

  #advance(frame) {
    if (this.loop && frame >= this.loop.end_frame) this.seek(this.loop.start_frame);
    else this.#setFrame(frame);
  }

  #end() {
    if (!this.loop) return this.#setFrame(this.review.frameCount - 1);
    this.seek(this.loop.start_frame);
    this.togglePlay();
  }

  /** Where a recorder rested, one frame lasts for minutes and would look like a hung player. */
  #skipGap() {
    const { review, video } = this;
    if (!this.#isPlaying || !video.muted) return;
    const frame = review.frameAt(video.currentTime);
    const isGap = review.seconds[frame + 1] - review.seconds[frame] > GAP_S;
    if (isGap && frame < review.frameCount - 1) this.seek(frame + 1);
  }

  #recover() {
    if (this.#feed) this.onNotice(`This browser cannot play the video. ${this.video.error.message}`);
    else this.#convert();
  }

  #convert() {
    this.onNotice("Preparing the picture…");
    this.#feed = new FragmentFeed(this, this.#stop.signal, () => {
      if (this.#awaitsPiece || !this.#feed.holds(this.frame)) this.seek(this.frame);
    });
    this.#feed.run().catch((error) => this.#stop.signal.aborted || this.onNotice(error.message));
  }
}
