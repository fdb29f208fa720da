// Beside the picture: why the frame at the playhead scores as it does, and the video's events.

import { clockTime } from "./review.js";

const MATCHES_SHOWN = 3;
const EVENTS_SHOWN = 500;

/** Children are nodes or strings, and strings stay text. */
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export class Panel {
  #buttons = new Map();
  #span = null;

  constructor(root, { onChoose, onDecide }) {
    Object.assign(this, { root, onChoose, onDecide });
  }

  show(review) {
    this.review = review;
    this.#span = null;
    const ranked = review.events.toSorted((a, b) => b.score - a.score).slice(0, EVENTS_SHOWN);
    const shown = ranked.length ? ranked : [review.peak];
    this.#buttons = new Map(shown.map((event) => [event, this.#button(event)]));
    const note = ranked.length ? [] : [element("li", { className: "remark" }, "Nothing passes the threshold. The highest score:")];
    const items = shown.map((event) => element("li", {}, this.#buttons.get(event), ...this.#verdictButtons(event)));
    this.root.querySelector(".events").replaceChildren(...note, ...items);
    this.root.querySelector(".event-count").value = review.events.length;
    this.root.querySelector(".scorer-notice").textContent = review.notices.join(" ");
  }

  showVerdicts(marks) {
    for (const [event, button] of this.#buttons) {
      const state = marks.stateOf(event);
      button.parentElement.querySelector(".confirm").ariaPressed = state === "confirmed";
      button.parentElement.querySelector(".dismiss").ariaPressed = state === "dismissed";
    }
  }

  follow(frame) {
    const { review, root } = this;
    if (this.#span === review.spanOf(frame)) return;
    this.#span = review.spanOf(frame);
    root.querySelector(".caption").textContent = review.captionAt(frame);
    const score = root.querySelector(".score-now");
    score.value = `score ${review.scores[this.#span].toFixed(2)}`;
    score.classList.toggle("high", review.scores[this.#span] > review.threshold);
    const causes = review.reasons ? review.reasonsAt(frame) : review.bestMatches(frame, MATCHES_SHOWN);
    const matches = causes.map(({ text, value }) =>
      element("li", { title: text, style: `--share: ${100 * value}%` }, element("span", {}, text), value.toFixed(2)),
    );
    root.querySelector(".matches").replaceChildren(...matches);
    for (const [event, button] of this.#buttons) {
      button.classList.toggle("current", event.start_frame <= frame && frame < event.end_frame);
    }
  }

  #verdictButtons(event) {
    const button = (className, title, sign, isConfirmed) =>
      element("button", { className, title, ariaLabel: title, onclick: () => this.onDecide(event, isConfirmed) }, sign);
    return [button("confirm", "Confirm (Y)", "✓", true), button("dismiss", "Dismiss as normal (X)", "✕", false)];
  }

  #button(event) {
    const times = [...new Set([clockTime(event.start_s), clockTime(event.end_s)])].join(" – ");
    const isEvent = event !== this.review.peak; // below the threshold, the best match is only noise
    const reason = isEvent ? event.prompt : "No event";
    return element(
      "button",
      { className: "event", title: reason, onclick: () => this.onChoose(event) },
      this.review.sheet
        ? element("img", { src: this.review.url(`thumbnail/${event.peak_frame}`), loading: "lazy", alt: "" })
        : element("i", {}),
      element("span", {}, reason),
      element("small", {}, isEvent ? `${times} · ${event.categories}` : times),
      element("b", {}, event.score.toFixed(2)),
    );
  }
}
