// One video's marks. An edit shows at once, and is sent until the server has it.
//
// Each entry holds the `mark` that is shown and the one that is `saved`; either may be null. The
// server replaces only a mark that it still has, so no tab can overwrite what another one wrote.
// An entry with a `place` has yet to be moved there, among the marks on the server.

import { fetchOrExplain } from "./review.js";
import { keepUnsent, takeUnsent, videosWithUnsent } from "./unsent.js";

export const NORMAL = "normal";

const TYPING_REST_MS = 600;
const RETRY_MS = 3000;
const ON_TOP = Number.MAX_SAFE_INTEGER;
const CHANGED_ELSEWHERE = "The marks of this video were also changed elsewhere. Those changes are now shown, and yours are kept.";
const BOTH_KEPT = "That mark was just changed elsewhere. What was saved there is kept, and your version is added to it.";
const NOT_DELETED = "That mark was just changed elsewhere. Its latest state is shown; delete it again if that still holds.";

const keyOf = (mark) => mark && JSON.stringify([mark.start_frame, mark.end_frame, mark.label, mark.note]);
const isMoving = (entry) => entry.mark !== null && entry.place !== undefined;
const isUnsaved = (entry) => keyOf(entry.mark) !== keyOf(entry.saved) || isMoving(entry);

// They outlive the viewer, so that leaving a video loses neither an unsent edit nor its undo.
const byVideo = new Map();
addEventListener("beforeunload", (event) => {
  const unsaved = [...byVideo.values()].filter((marks) => marks.hasUnsaved);
  for (const marks of unsaved) marks.send();
  if (unsaved.length) event.preventDefault();
});

export class Marks {
  #entries = [];
  #past = [];
  #future = [];
  #requests = Promise.resolve();
  #timer;
  #savedReviewed;
  #failure = null;
  #news = null;
  #events = [];
  #verdicts = new Map();
  onChange = () => {};

  static async load(videoId) {
    if (!byVideo.has(videoId)) byVideo.set(videoId, new Marks(videoId));
    const marks = byVideo.get(videoId);
    await marks.#inTurn(() => marks.#fetchLatest());
    marks.#news = null; // what changed before a video was opened surprises nobody
    marks.#resume(takeUnsent(videoId, marks.contentKey));
    return marks;
  }

  /** Send the edits that a closed or reloaded tab could not. */
  static sendLeftOver() {
    for (const videoId of videosWithUnsent()) Marks.load(videoId).catch(() => {});
  }

  constructor(videoId) { Object.assign(this, { videoId, url: `/lap/videos/${videoId}/marks` }); }

  /** In the order in which they overrule one another. */
  get entries() { return this.#entries.filter((entry) => entry.mark); }
  get hasUnsaved() { return this.#entries.some(isUnsaved) || this.reviewed !== this.#savedReviewed; }
  get dismissals() { return this.#entries.filter(({ saved }) => saved?.label === NORMAL).map(({ saved }) => [saved.start_frame, saved.end_frame]).join(); }
  get canUndo() { return this.#past.length > 0; }
  get problem() { return this.#failure ?? this.#entries.find((entry) => entry.refusal)?.refusal; }
  get news() { return this.#news; }

  /** Follow these events: the server says what the marks make of each, now and after every change. */
  follow(events) {
    this.#events = events;
    this.#inTurn(() => this.#fetchVerdicts()).then(() => this.onChange(), () => {});
  }

  /** "open", "confirmed" or "dismissed"; undefined until the server has said. */
  stateOf(event) { return this.#verdicts.get(event)?.state; }

  /** Make the edit that the server has prepared for this verdict. Failing that, a new mark says it. */
  decide(event, isConfirmed) {
    const { start_frame, end_frame } = event;
    const plain = { after: { start_frame, end_frame, label: isConfirmed ? event.label : NORMAL, note: "" } };
    const { before, after } = this.#verdicts.get(event)?.[isConfirmed ? "confirm" : "dismiss"] ?? plain;
    const earlier = before && this.entries.find((entry) => keyOf(entry.mark) === keyOf(before));
    if (earlier) this.set(earlier, after, { isVerdict: true });
    else this.add(after);
  }

  add(mark) {
    const entry = { mark: null, saved: null };
    this.set(entry, mark);
    return entry;
  }

  /** Null deletes the mark. Typing into a field is sent when it rests, and undone as one step.
   *
   * Anything but a note is the latest word on its frames, and so goes on top of the other marks.
   */
  set(entry, mark, { typedInto = null, isVerdict = false } = {}) {
    const isSame = keyOf(mark) === keyOf(entry.mark);
    if (isSame && (!isVerdict || entry === this.entries.at(-1))) return;
    const isNote = !isSame && mark && entry.mark && keyOf({ ...mark, note: entry.mark.note }) === keyOf(entry.mark);
    const last = this.#past.at(-1);
    if (!(typedInto && last?.typedInto === typedInto && last.entry === entry)) this.#past.push({ ...this.#stateOf(entry), typedInto });
    this.#future = [];
    this.#show(entry, mark, isNote ? null : ON_TOP, typedInto ? TYPING_REST_MS : 0);
  }

  setReviewed(reviewed) {
    this.reviewed = reviewed;
    this.#edited(0);
  }

  /** These return the entry that they changed, if any. */
  undo() { return this.#travel(this.#past, this.#future); }
  redo() { return this.#travel(this.#future, this.#past); }

  dismissNews() {
    this.#news = null;
    this.onChange();
  }

  refresh() {
    // If the server is away, the next edit will say so.
    this.#inTurn(() => this.#fetchLatest()).then(() => this.onChange(), () => {});
  }

  async send() {
    clearTimeout(this.#timer);
    try {
      await this.#inTurn(() => this.#sendAll());
      this.#failure = null;
      this.follow(this.#events);
    } catch (error) {
      const cause = error instanceof TypeError ? "The server cannot be reached." : error.message;
      this.#failure = `${cause} Your edits are kept in this browser, and will be sent again.`;
      this.#sendIn(RETRY_MS);
    }
    this.#keepUnsent();
    this.onChange();
  }

  #travel(from, to) {
    if (!from.length) return null;
    const { entry, mark, place } = from.pop();
    to.push(this.#stateOf(entry));
    this.#show(entry, mark, place, 0);
    return entry;
  }

  #stateOf(entry) { return { entry, mark: entry.mark, place: Math.max(0, this.entries.indexOf(entry)) }; }

  /** With a `place` of null, the mark stays where it is. */
  #show(entry, mark, place, delay) {
    Object.assign(entry, { mark, refusal: null, edition: (entry.edition ?? 0) + 1 });
    if (place !== null) this.#move(Object.assign(entry, { place }));
    this.#edited(delay);
  }

  #move(entry) {
    this.#entries = this.#entries.filter((each) => each !== entry);
    const next = this.entries[entry.place];
    this.#entries.splice(next ? this.#entries.indexOf(next) : this.#entries.length, 0, entry);
  }

  #keepUnsent() {
    const edits = this.#entries.filter(isUnsaved).map(({ saved, mark }) => ({ saved, mark }));
    const reviewed = this.reviewed === this.#savedReviewed ? null : this.reviewed;
    keepUnsent(this.videoId, this.contentKey, this.hasUnsaved ? { edits, reviewed } : null);
  }

  /** Make again the edits of an earlier page, unless they reached the server after all. */
  #resume(leftOver) {
    const find = (mark) => mark && this.#entries.find((entry) => keyOf(entry.saved) === keyOf(mark));
    for (const { edits, reviewed } of leftOver) {
      for (const { saved, mark } of edits) {
        if (find(saved)) this.set(find(saved), mark, { isVerdict: true });
        else if (mark && !find(mark)) this.add(mark);
      }
      if (reviewed !== null) this.setReviewed(reviewed);
    }
  }

  #edited(delay) {
    this.#news = null;
    this.#sendIn(delay);
    this.#keepUnsent();
    this.onChange();
  }

  #sendIn(delay) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.send(), delay);
  }

  /** One request at a time, so that no answer is older than the one before it. */
  #inTurn(request) { return (this.#requests = this.#requests.then(request, request)); }

  async #fetchLatest() {
    this.#receive(await (await fetchOrExplain(this.url)).json());
    await this.#fetchVerdicts();
  }

  async #fetchVerdicts() {
    const events = this.#events;
    if (!events.length) return;
    const options = { method: "POST", body: JSON.stringify(events, ["start_frame", "peak_frame", "end_frame", "label"]) };
    const answer = await (await fetchOrExplain(`/lap/videos/${this.videoId}/verdicts`, options)).json();
    this.#verdicts = new Map(events.map((event, number) => [event, answer[number]]));
  }

  async #post(edit) {
    const options = { method: "POST", body: JSON.stringify(edit), keepalive: true };
    return (await fetchOrExplain(this.url, options)).json();
  }

  async #sendAll() {
    const next = () => this.#entries.find((entry) => isUnsaved(entry) && !entry.refusal);
    for (let entry = next(); entry; entry = next()) await this.#sendEntry(entry);
    if (this.reviewed === this.#savedReviewed) return;
    const answer = await this.#post({ reviewed: this.reviewed });
    this.#savedReviewed = answer.reviewed;
    this.#receive(answer);
  }

  async #sendEntry(entry) {
    const { mark: sent, place, edition } = entry;
    const answer = await this.#post({ before: entry.saved, after: sent, place });
    const isLatest = entry.edition === edition;
    if ("saved" in answer) Object.assign(entry, { saved: answer.saved }, isLatest && { mark: answer.saved, place: undefined });
    if (answer.conflict) entry.saved = null;
    if (answer.refusal && isLatest) entry.refusal = answer.refusal;
    this.#receive(answer);
    if (answer.conflict) this.#news = sent ? BOTH_KEPT : NOT_DELETED;
  }

  /** Take on the server's state, and keep on top of it the edits that are not yet saved. */
  #receive({ marks, reviewed, truth, effect, contentKey }) {
    const known = new Map(this.#entries.filter((entry) => entry.saved).map((entry) => [keyOf(entry.saved), entry]));
    const differs = marks.length !== known.size || marks.some((mark) => !known.has(keyOf(mark)));
    if (differs || reviewed !== this.#savedReviewed) this.#news = CHANGED_ELSEWHERE;

    const stored = new Set(marks.map((mark) => known.get(keyOf(mark)) ?? { mark, saved: mark }));
    const others = this.#entries.filter((entry) => !stored.has(entry));
    const unsaved = others.filter((entry) => entry.mark && isUnsaved(entry));
    for (const entry of others) {
      if (entry.saved && !isUnsaved(entry)) this.#forget(entry);
      entry.saved = null;
    }
    const moving = this.#entries.filter(isMoving);
    this.#entries = [...stored, ...unsaved];
    for (const entry of moving) this.#move(entry);

    if (this.reviewed === this.#savedReviewed) this.reviewed = reviewed;
    this.#savedReviewed = reviewed;
    Object.assign(this, { truth, effect, contentKey });
  }

  /** Someone else replaced this mark, so undoing would bring back a version that they gave up. */
  #forget(entry) {
    entry.mark = null;
    this.#past = this.#past.filter((step) => step.entry !== entry);
    this.#future = this.#future.filter((step) => step.entry !== entry);
  }
}
