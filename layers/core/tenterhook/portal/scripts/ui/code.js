// JSON and receivers' answers, shown as text.
import { closes, opens, tokens } from "../json.js";
import { h } from "./dom.js";

/** Past this, laying out would stall the page, so the text is shown as it is. */
const MOST_TOKENS = 20_000;

export function textBlock(label, content) {
  return h("pre", { tabindex: 0, role: "group", "aria-label": label }, content);
}

function coloured(token, next) {
  if (token.startsWith('"')) return h(next === ":" ? "span.key" : "span.string", token);
  return /^[\w-]/.test(token) ? h("span.literal", token) : token;
}

/** Indented, with each token exactly as it was written. */
function laidOut(text) {
  const all = tokens(text);
  if (all.length > MOST_TOKENS) return [text];
  let depth = 0;
  return all.flatMap((token, index) => {
    const next = all[index + 1];
    depth += opens(token) - closes(next);
    const breaks = token === "," || opens(token) !== closes(next);
    const gap = breaks ? `\n${"  ".repeat(depth)}` : token === ":" ? " " : "";
    return [coloured(token, next), gap];
  });
}

export const jsonBlock = (label, text) => textBlock(label, laidOut(text));
export const indented = (text) => h("pre", laidOut(text)).textContent;
