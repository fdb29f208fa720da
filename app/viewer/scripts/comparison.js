// The score's legend, where a second model can be chosen to be drawn beside the one in use.

import { fetchOrExplain, fetchPacked } from "./review.js";

const ASK_AGAIN_MS = 700;

export class Comparison {
  #latest = null;
  /** The second curve, once it has arrived: its name, edges, scores and threshold. */
  rival = null;

  constructor(root, onChange) {
    this.onChange = onChange;
    this.legend = root.querySelector(".legend");
    this.choice = this.legend.querySelector("select");
    this.problem = root.querySelector(".rival-problem");
    this.choice.onchange = () => (this.#fetch(), this.choice.blur());
  }

  /** The choice holds from one video to the next. */
  show(review) {
    this.review = review;
    Object.assign(this.legend.querySelector(".scored-by"), { textContent: review.scoredBy, title: review.scoredBy });
    const chosen = this.choice.value;
    const options = review.rivals.map(({ name, path }) => new Option(name, path, false, path === chosen));
    this.choice.replaceChildren(new Option("Compare with…", ""), ...options);
    this.choice.parentElement.hidden = !options.length;
    this.#fetch();
  }

  async #fetch() {
    const { value: path, text: name } = this.choice.selectedOptions[0];
    const request = (this.#latest = path && this.#whenReady(this.review.url(path), () => request === this.#latest));
    this.#draw(null);
    if (!request) return;
    const found = await request.catch((error) => ({ problem: error.message }));
    if (request === this.#latest) this.#draw(found.problem ? null : { ...found, name }, found.problem);
  }

  /** A model of normal footage has to watch the video first, and a job does that. */
  async #whenReady(url, isWanted) {
    for (;;) {
      const found = await fetchPacked(url);
      if (!found.needsJob || !isWanted()) return found;
      this.#draw(null, found.problem);
      await fetchOrExplain(url, { method: "POST" });
      await new Promise((done) => setTimeout(done, ASK_AGAIN_MS));
    }
  }

  #draw(rival, problem = "") {
    this.rival = rival;
    this.problem.textContent = problem;
    this.onChange();
  }
}
