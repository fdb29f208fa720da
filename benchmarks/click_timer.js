// Runs before a page's own scripts, and times a click up to the last frame that it changes.

const SCRIPT_FINISHED = 6; // the field of Streamlit's ForwardMsg
const FINISHED_EARLY_FOR_RERUN = 2;
const QUIET_MS = 350;
const PATIENCE_MS = 240_000;

let [began, painted, changes, unpainted, awaited] = [0, 0, 0, 0, 0];
let isRunning = false;

/** Something has happened that the answer may depend on: wait for the next painted frame. */
function changed() {
  changes++;
  if (unpainted) return;
  unpainted++;
  requestAnimationFrame(() => {
    unpainted--;
    const channel = new MessageChannel(); // its message arrives when the frame has been painted
    channel.port1.onmessage = () => (painted = performance.now());
    channel.port2.postMessage(null);
  });
}

/** A ForwardMsg holds only numbers and length-prefixed fields. */
function scriptStatus(bytes) {
  let at = 0;
  const number = () => {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      value += (bytes[at] & 127) * scale;
      if (!(bytes[at++] & 128)) return value;
    }
  };
  while (at < bytes.length) {
    const [tag, value] = [number(), number()];
    if (tag >> 3 === SCRIPT_FINISHED) return value;
    if ((tag & 7) === 2) at += value;
  }
  return null;
}

window.WebSocket = class extends WebSocket {
  constructor(...options) {
    super(...options);
    this.addEventListener("message", ({ data }) => {
      const status = scriptStatus(new Uint8Array(data));
      if (status === null || status === FINISHED_EARLY_FOR_RERUN) return;
      isRunning = false;
      changed();
    });
  }

  send(data) {
    isRunning = true;
    super.send(data);
  }
};

// Review's timeline asks for its own data. Pseudo labels follow, and nothing waits for them.
const plainFetch = window.fetch;
window.fetch = async (url, options) => {
  if (!/\/lap\/videos\/\d+\/(review|marks|rival)/.test(url)) return plainFetch(url, options);
  awaited++;
  try {
    const response = await plainFetch(url, options);
    await response.clone().arrayBuffer();
    return response;
  } finally {
    awaited--;
    changed();
  }
};

// A table's canvas holds a copy of its cells for screen readers, which is updated after a pause.
const isShown = ({ target }) => !(target.closest ? target : target.parentElement)?.closest("canvas");
const observer = new MutationObserver((records) => records.some(isShown) && changed());
const watch = (root) => (observer.observe(root, { subtree: true, childList: true, characterData: true }), root);
watch(document);
// The timeline and the moments draw in shadow trees, which an observer does not enter by itself.
const { attachShadow } = Element.prototype;
Element.prototype.attachShadow = function (options) { return watch(attachShadow.call(this, options)); };

for (const type of ["pointerdown", "keydown"]) {
  addEventListener(type, (event) => (began ||= event.timeStamp), { capture: true });
}
for (const type of ["click", "keyup"]) addEventListener(type, changed, { capture: true });

window.untilQuiet = async () => {
  const deadline = performance.now() + PATIENCE_MS;
  for (let seen = null; seen !== changes || isRunning || awaited || unpainted; ) {
    if (performance.now() > deadline) throw new Error("The page never came to rest.");
    seen = changes;
    await new Promise((resolve) => setTimeout(resolve, QUIET_MS));
  }
};

window.awaitClick = () => (began = 0);

window.answerMs = async () => {
  await untilQuiet();
  if (!began || painted < began) throw new Error("The click did not reach the page.");
  return painted - began;
};
