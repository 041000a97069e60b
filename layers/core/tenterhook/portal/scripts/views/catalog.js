// The event types that the caller may subscribe to.
import { typeSearch } from "../form/type-search.js";
import { eventTypes, mayReceive } from "../session.js";
import { jsonBlock } from "../ui/code.js";
import { h } from "../ui/dom.js";
import { empty, heading, note } from "../ui/parts.js";

/** It is laid out when first opened, as a catalog can hold hundreds. */
function disclosure(label, name, text) {
  const element = h("details", h("summary", label));
  const fill = () => element.append(jsonBlock(`${label} of ${name}`, text));
  element.addEventListener("toggle", fill, { once: true });
  return element;
}

function entry({ name, description, example, schema }) {
  return h(
    "li",
    { "data-words": `${name} ${description ?? ""}` },
    h("div", h("h2", h("code", name)), description && note(description)),
    example && disclosure("Example", name, example),
    schema && disclosure("Schema", name, schema),
  );
}

export async function catalogView() {
  const types = (await eventTypes()).filter(mayReceive);
  const top = heading({ title: "Event catalog", lead: "What your endpoints can subscribe to." });
  if (!types.length) {
    return [top, h("div.card", empty("No event types", "None is open to your account yet."))];
  }
  const list = h("ul.card.catalog", types.map(entry));
  return [top, typeSearch(list), list];
}
