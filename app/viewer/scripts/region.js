// The box over the picture, around what moves most, or what a normal-only model finds most unusual.

export class Region {
  constructor(root, video) {
    this.box = root.querySelector(".region");
    // The browser's own size of the picture is upright and has square pixels, as the boxes are.
    video.addEventListener("resize", () => this.box.parentElement.style.setProperty("--aspect", video.videoWidth / video.videoHeight));
  }

  /** Solid in an event. Dashed where one is forecast, and at the peak of a video without any. */
  follow(review, frame, forecast) {
    const span = review.spanOf(frame);
    const [left, top, right, bottom] = Array.from(review.boxes?.subarray(4 * span, 4 * span + 4) ?? [], (each) => each / 2.55);
    const holds = (event) => event.start_frame <= frame && frame < event.end_frame;
    const isEvent = review.events.some(holds);
    this.box.hidden = !(right > left && (isEvent || forecast > review.threshold || holds(review.peak)));
    this.box.classList.toggle("high", isEvent);
    this.box.style.inset = `${top}% ${100 - right}% ${100 - bottom}% ${left}%`;
  }
}
