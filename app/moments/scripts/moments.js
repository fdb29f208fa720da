// Draws what __init__.py describes. Children are nodes or strings, and strings stay text.

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

/** Without footage, the caption stands in for the picture. */
function item({ title, pictures, caption, note, actions }) {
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
  const buttons = actions.map(([label, className, disabled], value) => element("button", { className, disabled, value }, label));
  return element("li", {}, link, buttons.length && element("div", { className: "actions" }, ...buttons));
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
    earlier.delete(drawnFor);
    return node;
  });
  for (const node of [...list.children]) if (!nodes.includes(node)) node.remove();
  nodes.forEach((node, place) => list.children[place] === node || list.insertBefore(node, list.children[place] ?? null));
  list.onclick = ({ target }) => {
    const button = target.closest("button");
    if (button) setTriggerValue("clicked", { moment: nodes.indexOf(button.closest("li")), action: button.value ? Number(button.value) : null });
  };
};
