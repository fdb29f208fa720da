// The forecast's row: the choice of a horizon, which the address keeps, and that horizon's curve.

import { fetchPacked, spanAt } from "./review.js";

const OFF = "off";
const USUAL_HORIZON = "1";

export class Forecast {
  #request = null;
  #found = null;
  /** Null until it has been chosen, here or in the address. */
  chosen = new URL(location).searchParams.get("horizon");

  constructor(root, onChange) {
    this.onChange = onChange;
    this.heading = root.querySelector(".forecast");
    this.choice = this.heading.querySelector("select");
    this.choice.onchange = () => {
      this.chosen = this.choice.value;
      this.choice.blur();
      this.#fetch();
      onChange();
    };
  }

  /** The choice holds from one video to the next. Unasked, only a normal-only model forecasts. */
  show(review) {
    this.review = review;
    this.#request = this.#found = null;
    const wanted = this.chosen ?? (review.boxes ? USUAL_HORIZON : OFF);
    const options = review.horizons.map((each) => new Option(`${each} s ahead`, each, false, each === Number(wanted)));
    this.choice.replaceChildren(new Option("Off", OFF), ...options);
    this.heading.hidden = !options.length;
    this.#fetch();
  }

  get isOn() { return this.choice.value !== OFF; }
  get horizon() { return this.choice.value; }
  get remark() { return this.#found ? this.#found.problem : "Computing…"; }

  /** The chosen horizon's `scores` between their `edges`, once they have arrived. */
  get curve() {
    if (!this.isOn || this.remark) return null;
    const { edges, curves } = this.#found;
    const [row, count] = [this.choice.selectedIndex - 1, edges.length - 1];
    return { edges, scores: curves.subarray(row * count, (row + 1) * count) };
  }

  at(frame) { return this.curve?.scores[spanAt(this.curve.edges, frame)]; }

  async #fetch() {
    if (!this.isOn || this.#request) return;
    const request = (this.#request = fetchPacked(this.review.url("forecast")));
    const found = await request.catch((error) => ({ problem: error.message }));
    if (request !== this.#request) return;
    this.#found = found;
    this.onChange();
  }
}
