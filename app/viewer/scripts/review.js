// One video's frame times, scores and prompt matches, as payload.py packs them.

const ARRAYS = { float64: Float64Array, float32: Float32Array, int32: Int32Array, uint8: Uint8Array };

export async function fetchOrExplain(url, options) {
  const response = await fetch(url, options);
  if (response.ok) return response;
  if (response.status === 401) throw new Error("The server has been started again. Open the link that it printed, in any tab.");
  const isOurs = response.status === 404;
  throw new Error(isOurs ? await response.text() : `The server answered ${response.status}. Reload the page.`);
}

/** The last index whose value is at most `value`, kept within the spans between `edges`. */
export function spanAt(edges, value) {
  let [low, high] = [0, edges.length - 2];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (edges[middle] <= value) low = middle;
    else high = middle - 1;
  }
  return low;
}

export async function fetchPacked(url) {
  const buffer = await (await fetchOrExplain(url)).arrayBuffer();
  const length = new DataView(buffer).getUint32(0, true);
  const { arrays, ...unpacked } = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 8, length)));
  let offset = 8 + length;
  for (const [name, type, size] of arrays) {
    unpacked[name] = new ARRAYS[type](buffer, offset, size);
    offset += Math.ceil(unpacked[name].byteLength / 8) * 8;
  }
  return unpacked;
}

/** The start of every frame and the end of the last, from those of some. */
function frameTimes(frames, seconds) {
  const times = new Float64Array(frames.at(-1) + 1);
  for (let span = 0; span + 1 < frames.length; span++) {
    const [first, end, start] = [frames[span], frames[span + 1], seconds[span]];
    const step = (seconds[span + 1] - start) / (end - first);
    for (let frame = first; frame < end; frame++) times[frame] = start + (frame - first) * step;
  }
  times[times.length - 1] = seconds.at(-1);
  return times;
}

export class Review {
  static async load(id, psi) {
    const { clockFrames, clockSeconds, ...rest } = await fetchPacked(`/lap/videos/${id}/review/${psi}`);
    return Object.assign(new Review(), rest, { id, seconds: frameTimes(clockFrames, clockSeconds) });
  }

  get frameCount() { return this.seconds.length - 1; }
  get duration() { return this.seconds[this.frameCount]; }
  url(path) { return `/lap/videos/${this.id}/${path}?v=${this.contentKey}`; }

  // Browsers round times, so a frame starts a little early.
  frameAt(seconds) { return spanAt(this.seconds, seconds + 5e-4); }
  middleOf(frame) { return (this.seconds[frame] + this.seconds[frame + 1]) / 2; }
  spanOf(frame) { return spanAt(this.edges, frame); }

  captionAt(frame) { return this.captions?.[spanAt(this.captionEdges, frame)] ?? ""; }

  /** One prompt's match with every span, from 0 to 255. */
  matches(row) {
    const count = this.scores.length;
    return this.psi.subarray(row * count, (row + 1) * count);
  }

  bestMatches(frame, count) {
    const span = this.spanOf(frame);
    const all = this.prompts.map((prompt, row) => ({ ...prompt, value: this.matches(row)[span] / 255 }));
    return all.sort((a, b) => b.value - a.value).slice(0, count);
  }

  /** What a normal-only model finds most unusual, in the form of `bestMatches`. */
  reasonsAt(frame) {
    const span = this.spanOf(frame);
    const text = this.boxes[4 * span + 2] ? this.reasons[this.reasonNumbers[span]] : "Nothing stands out";
    return [{ text, value: this.scores[span] }];
  }

  /** Milliseconds on the camera's own clock, to be printed as if they were UTC. */
  get clockStart() {
    return this.startTime ? Date.parse(this.startTime.replace(/([+-]\d\d:\d\d)?$/, "Z")) : null;
  }

  wallClock(seconds) {
    if (this.clockStart === null) return null;
    return new Date(this.clockStart + seconds * 1000).toISOString().replace("T", " ").slice(0, 21);
  }
}

export function clockTime(seconds, decimals = 0) {
  const total = Number(seconds.toFixed(decimals));
  const [hours, minutes] = [Math.floor(total / 3600), Math.floor(total / 60) % 60];
  const tail = (total % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${tail}` : `${minutes}:${tail}`;
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
