// Plays a video frame-exactly: the file itself where the browser can, else converted pieces.

import { clamp, fetchOrExplain } from "./review.js";

const AHEAD_S = 4;
const KEPT_S = 60;
const GAP_S = 10;

export class Player {
  #stop = new AbortController();
  #feed = null;

  /** `onFrame(number)` follows the picture; `onNotice(text)` says why there is none. */
  constructor(video, review, { onFrame, onNotice }) {
    Object.assign(this, { video, review, onFrame, onNotice, frame: 0 });
    const options = { signal: this.#stop.signal };
    video.addEventListener("error", () => this.#recover(), options);
    video.addEventListener("loadedmetadata", () => this.seek(this.frame), options);
    video.addEventListener("canplay", () => onNotice(""), options);
    video.addEventListener("ended", () => this.#setFrame(review.frameCount - 1), options);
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

  #setFrame(frame) {
    this.frame = frame;
    this.onFrame(frame);
  }

  #follow() {
    this.video.requestVideoFrameCallback((_, { mediaTime }) => {
      if (this.#stop.signal.aborted) return;
      if (!this.video.paused && !this.video.seeking) this.#setFrame(this.review.frameAt(mediaTime));
      this.#follow();
    });
  }

  /** Where a recorder rested, one frame lasts for minutes and would look like a hung player. */
  #skipGap() {
    const { review, video } = this;
    if (video.paused || video.seeking || !video.muted) return;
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
    this.#feed = new FragmentFeed(this, this.#stop.signal);
    this.#feed.run().catch((error) => this.#stop.signal.aborted || this.onNotice(error.message));
  }
}

/** Keeps the stretch around the playhead converted and buffered, and nothing else. */
class FragmentFeed {
  constructor(player, signal) {
    Object.assign(this, { player, signal, video: player.video, review: player.review });
    this.count = Math.ceil(this.review.frameCount / this.review.fragmentFrames);
  }

  async run() {
    const source = new MediaSource();
    this.video.src = URL.createObjectURL(source);
    await once(source, "sourceopen");
    URL.revokeObjectURL(this.video.src);
    source.duration = this.review.duration;
    this.buffer = source.addSourceBuffer('video/mp4; codecs="avc1.42C01F"');
    while (!this.signal.aborted) {
      const number = this.#missing();
      if (number !== null) await this.#append(number);
      else {
        // The decoder holds back the last frames until it is told that no more will come.
        if (this.#has(this.count - 1) && source.readyState === "open") source.endOfStream();
        await once(this.video, "seeking", "timeupdate", "emptied");
      }
    }
  }

  #firstFrame(number) { return Math.min(number * this.review.fragmentFrames, this.review.frameCount); }

  #has(number) {
    const { buffered } = this.buffer;
    const ends = [this.#firstFrame(number), this.#firstFrame(number + 1) - 1];
    const covers = (time) =>
      Array.from({ length: buffered.length }).some((_, n) => buffered.start(n) <= time && time <= buffered.end(n));
    return ends.every((frame) => covers(this.review.middleOf(frame)));
  }

  #missing() {
    const { review, video } = this;
    const first = Math.floor(this.player.frame / review.fragmentFrames);
    const horizon = review.seconds[this.player.frame] + (video.paused ? 0 : AHEAD_S * video.playbackRate);
    const last = Math.max(first + 1, Math.floor(review.frameAt(horizon) / review.fragmentFrames));
    for (let number = first; number <= Math.min(last, this.count - 1); number++) {
      if (!this.#has(number)) return number;
    }
    return null;
  }

  async #append(number) {
    const { buffer, review } = this;
    const response = await fetchOrExplain(review.url(`fragment/${number}`), { signal: this.signal });
    const data = await response.arrayBuffer();
    const [start, end] = [number, number + 1].map((each) => review.seconds[this.#firstFrame(each)]);
    const playhead = review.seconds[this.#firstFrame(Math.floor(this.player.frame / review.fragmentFrames))];
    const stale = [[0, Math.min(start, playhead) - KEPT_S], [Math.max(end, playhead) + KEPT_S, review.duration]];
    for (const [from, to] of stale.filter(([from, to]) => from < to)) {
      buffer.remove(from, to);
      await once(buffer, "updateend");
    }
    buffer.timestampOffset = start;
    buffer.appendBuffer(data);
    await once(buffer, "updateend");
    if (!this.#has(number)) throw new Error("The browser could not buffer this part of the video.");
  }
}

function once(target, ...types) {
  const done = new AbortController();
  return new Promise((resolve) => {
    for (const type of types) target.addEventListener(type, resolve, { signal: done.signal });
  }).finally(() => done.abort());
}
