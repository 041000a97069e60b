// Narrowing a list of event types as one types.
import { h } from "../ui/dom.js";
import { input } from "../ui/fields.js";
import { count } from "../words.js";

/** It hides the elements of `list` whose `data-words` lack the text. */
export function typeSearch(list) {
  const status = h("span.note", { role: "status" });
  function oninput({ target }) {
    const wanted = target.value.trim().toLowerCase();
    const entries = [...list.querySelectorAll("[data-words]")];
    for (const one of entries) one.hidden = !one.dataset.words.toLowerCase().includes(wanted);
    const shown = entries.filter((one) => !one.hidden).length;
    status.textContent = wanted && `${count(shown, "type")} found`;
  }
  // Enter would send the form that the list stands in.
  const onkeydown = (event) => event.key === "Enter" && event.preventDefault();
  const label = "Search event types";
  const attributes = { type: "search", placeholder: label, "aria-label": label };
  return h("div.type-search", input(null, "", { ...attributes, oninput, onkeydown }), status);
}
