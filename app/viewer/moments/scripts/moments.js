// Draws what __init__.py describes. Children are nodes or strings, and strings stay text.

const SETTLE_MS = 300; // in less time, nobody has looked at a picture and decided

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

/** Without footage, the caption stands in for the picture. */
function item({ identity, title, pictures, caption, note, actions }) {
  const quote = caption && element("q", { title: caption }, caption);
  const picture = pictures.length
    ? element("span", { className: "picture", style: `background-image: ${pictures.map((url) => `url("${url}")`)}` })
    : element("span", { className: "picture words" }, quote || "No footage");
  const link = element(
    "button",
    { className: "open", title: "Open in Review" },
    picture,
    pictures.length && quote,
    note && element("span", { className: "note", title: note }, note),
    element("span", { className: "title" }, title),
  );
  const buttons = actions.map(([label, className, disabled, key], value) =>
    element("button", { className, disabled, value, ariaKeyShortcuts: key || null }, label, key && element("kbd", { ariaHidden: "true" }, key)),
  );
  return element("li", { identity }, link, buttons.length && element("div", { className: "actions" }, ...buttons));
}

/** A moment's actions wait until its picture has been on screen for a little while. */
async function settle(node, picture) {
  const buttons = node.querySelectorAll(".actions button");
  for (const button of buttons) button.ariaDisabled = "true";
  if (picture) await Object.assign(new Image(), { src: picture }).decode().catch(() => {});
  await new Promise((done) => setTimeout(done, SETTLE_MS));
  for (const button of buttons) button.ariaDisabled = null;
}

function onKey(list, event) {
  const isTyping = event.composedPath()[0].closest?.("input:not([type=range], [type=checkbox], [type=radio]), textarea");
  if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const buttons = [...list.querySelectorAll("[aria-keyshortcuts]")];
  buttons.find((button) => button.ariaKeyShortcuts === event.key?.toUpperCase())?.click();
}

export default ({ parentElement, data, setTriggerValue }) => {
  const list = parentElement.querySelector("ol");
  list.className = data.layout;
  list.style.setProperty("--columns", data.columns);
  // Moments that are still there keep their nodes, and with them their pictures and the focus.
  const earlier = new Map([...list.children].map((node) => [node.drawnFor, node]));
  const nodes = data.moments.map((moment) => {
    const drawnFor = JSON.stringify(moment);
    const node = earlier.get(drawnFor) ?? Object.assign(item(moment), { drawnFor });
    if (!earlier.delete(drawnFor)) settle(node, data.layout === "large" && moment.pictures.at(-1));
    return node;
  });
  for (const node of [...list.children]) if (!nodes.includes(node)) node.remove();
  nodes.forEach((node, place) => list.children[place] === node || list.insertBefore(node, list.children[place] ?? null));
  list.onclick = ({ target }) => {
    const button = target.closest("button");
    if (!button || button.ariaDisabled) return;
    const node = button.closest("li");
    setTriggerValue("clicked", { moment: node.identity, action: button.value ? Number(button.value) : null });
    if (button.value) settle(node);
  };
  list.keys?.abort();
  list.keys = new AbortController();
  document.addEventListener("keydown", (event) => (list.isConnected ? onKey(list, event) : list.keys.abort()), { signal: list.keys.signal });
};
