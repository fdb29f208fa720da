// Pictures of single frames: a stored thumbnail at once, and the exact frame when it has arrived.

const SNIPPET_FRAMES = 16;
const KEPT = 300;

export class Pictures {
  #stills = new Map();
  #wanted = [];
  #busy = false;

  constructor(review, onLoad) {
    Object.assign(this, { review, onLoad, sheet: new Image() });
    this.aspect = review.sheet ? review.sheet.width / review.sheet.height : 1;
    if (!review.sheet) return;
    this.framesPerThumbnail = review.sheet.stride * SNIPPET_FRAMES;
    this.sheet.onload = onLoad;
    this.sheet.src = review.url("sheet");
  }

  draw(context, frame, ...box) {
    const still = this.#stills.get(frame);
    if (still?.naturalWidth) return context.drawImage(still, ...box);
    if (!this.sheet.naturalWidth) return;
    const { width, height, columns } = this.review.sheet;
    const number = Math.floor(frame / this.framesPerThumbnail);
    const [left, top] = [(number % columns) * width, Math.floor(number / columns) * height];
    context.drawImage(this.sheet, left, top, width, height, ...box);
  }

  /** Fetch these frames in place of any still waiting: one at a time, as each costs a decode. */
  want(frames) {
    if (this.review.unplayable) return;
    this.#wanted = frames.filter((frame) => !this.#stills.has(frame));
    if (!this.#busy) this.#next();
  }

  #next() {
    const frame = this.#wanted.shift();
    this.#busy = frame !== undefined;
    if (!this.#busy) return;
    const image = new Image();
    image.onload = image.onerror = () => (this.onLoad(), this.#next());
    image.src = this.review.url(`still/${frame}`);
    this.#stills.set(frame, image);
    if (this.#stills.size > KEPT) this.#stills.delete(this.#stills.keys().next().value);
  }
}
