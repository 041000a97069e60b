// Building elements. A string always becomes a text node, never markup.

const present = (value) => value !== null && value !== undefined && value !== false;
const nodes = (content) => [content].flat(Infinity).filter((one) => present(one) && one !== "");

/** `h("a.quiet", { href, onclick }, "text")`; the attributes are optional. */
export function h(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (present(value)) element.setAttribute(name, value === true ? "" : value);
  }
  for (const node of nodes(content)) element.append(node);
  return element;
}

export function focus(element) {
  if (element.tabIndex < 0) element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

/** Replaces the content. Focus that was inside goes to the same control, or to the container. */
export function swap(container, content) {
  const focused = document.activeElement;
  const wasInside = container.contains(focused);
  container.replaceChildren(...nodes(content));
  if (!wasInside) return;
  const identity = (one) => one.id || one.getAttribute("href") || one.textContent;
  const twins = [...container.querySelectorAll(focused.localName)];
  focus(twins.find((one) => identity(one) === identity(focused)) ?? container);
}

let lastId = 0;

export const newId = () => `id-${++lastId}`;
