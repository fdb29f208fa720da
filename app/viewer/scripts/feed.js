// Keeps the stretch around the playhead converted and buffered, and nothing else.
//
// The stretch is always unbroken, and we track its ends ourselves. Once Chromium has seen a frame
// that lasts minutes, it takes holes of that size for buffered and shows a frame from elsewhere.

import { fetchOrExplain } from "./review.js";

const AHEAD_S = 4;
const PIECES_KEPT = 60;

export class FragmentFeed {
  #first = 0;
  #end = 0;

  constructor(player, signal, onAppended) {
    Object.assign(this, { player, signal, onAppended, video: player.video, review: player.review });
    this.count = this.#pieceOf(this.review.frameCount - 1) + 1;
  }

  holds(frame) { return this.#first <= this.#pieceOf(frame) && this.#pieceOf(frame) < this.#end; }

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
        if (this.#end === this.count && source.readyState === "open") source.endOfStream();
        await once(this.video, "seeking", "timeupdate", "play", "emptied");
      }
    }
  }

  #pieceOf(frame) { return Math.floor(frame / this.review.fragmentFrames); }
  #startOf(number) { return this.review.seconds[number * this.review.fragmentFrames]; }

  #missing() {
    const { review, video } = this;
    const { frame } = this.player;
    if (!this.holds(frame)) return this.#pieceOf(frame);
    const horizon = review.seconds[frame] + (video.paused ? 0 : AHEAD_S * video.playbackRate);
    const last = Math.max(this.#pieceOf(frame) + 1, this.#pieceOf(review.frameAt(horizon)));
    return this.#end <= Math.min(last, this.count - 1) ? this.#end : null;
  }

  async #append(number) {
    const response = await fetchOrExplain(this.review.url(`fragment/${number}`), { signal: this.signal });
    const data = await response.arrayBuffer();
    const oldest = Math.min(this.#pieceOf(this.player.frame), number) - PIECES_KEPT;
    if (number !== this.#end) {
      this.#first = this.#end = number;
      await this.#removeUntil(Infinity);
    } else if (oldest > this.#first) {
      this.#first = oldest;
      await this.#removeUntil(this.#startOf(oldest) - 1e-3);
    }
    this.buffer.timestampOffset = this.#startOf(number);
    this.buffer.appendBuffer(data);
    await once(this.buffer, "updateend");
    this.#end = number + 1;
    this.onAppended();
  }

  #removeUntil(seconds) {
    this.buffer.remove(0, seconds);
    return once(this.buffer, "updateend");
  }
}

function once(target, ...types) {
  const done = new AbortController();
  return new Promise((resolve) => {
    for (const type of types) target.addEventListener(type, resolve, { signal: done.signal });
  }).finally(() => done.abort());
}
