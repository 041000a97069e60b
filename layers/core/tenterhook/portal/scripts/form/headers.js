// Custom headers. Their values are never shown again, so a saved set is kept or replaced whole.
import { button } from "../ui/buttons.js";
import { h, swap } from "../ui/dom.js";
import { fieldGroup, input, refusal } from "../ui/fields.js";
import { actions, note, tag } from "../ui/parts.js";

export function headersPart(savedNames) {
  const [body, rows] = [h("div.stack"), h("div.stack.header-rows")];
  const add = button("Add header", () => addRow("").querySelector("input").focus());
  let isEditing = false;

  function addRow(name) {
    const remove = button("Remove", () => {
      row.remove();
      add.focus();
    });
    const row = h(
      "div.header-row",
      input(null, name, { "aria-label": "Header name", placeholder: "Name" }),
      input(null, "", { "aria-label": "Header value", placeholder: "Value" }),
      remove,
    );
    return rows.appendChild(row);
  }
  function edit() {
    isEditing = true;
    savedNames.forEach(addRow);
    swap(body, [rows, actions(add)]);
  }
  function read() {
    if (!isEditing) return undefined;
    const headers = new Map();
    for (const row of rows.children) {
      const [name, value] = [...row.querySelectorAll("input")].map((one) => one.value.trim());
      if (!name && !value) continue;
      if (!name || !value) throw refusal("headers", "each header needs a name and a value.");
      if (headers.has(name)) throw refusal(`headers.${name}`, "it is given twice.");
      headers.set(name, value);
    }
    return headers.size || savedNames.length ? Object.fromEntries(headers) : undefined;
  }

  const saved = [h("div.tags", savedNames.map(tag)), actions(button("Replace headers", edit))];
  if (savedNames.length) swap(body, saved);
  else edit();
  const hint = note("Sent with each request. Values are stored encrypted and not shown again.");
  return { element: fieldGroup("headers", "Custom headers", hint, body), read };
}
