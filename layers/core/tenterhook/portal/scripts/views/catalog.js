// The event types that the caller may subscribe to.
import { typeSearch } from "../form/type-search.js";
import { eventTypes, mayReceive } from "../session.js";
import { jsonBlock } from "../ui/code.js";
import { h } from "../ui/dom.js";
import { empty, heading, note } from "../ui/parts.js";

function entry({ name, description, example, schema }) {
  const about = [h("code.strong", name), description && h("span.note", description)];
  const samples = Object.entries({ Example: example, Schema: schema }).filter(([, text]) => text);
  const sample = ([label, text]) => h("div", note(label), jsonBlock(`${label} of ${name}`, text));
  const details = h("details", h("summary", about));
  // Laid out when first opened, as a catalog can hold hundreds.
  const fill = () => details.append(h("div.stack", samples.map(sample)));
  details.addEventListener("toggle", fill, { once: true });
  const words = `${name} ${description ?? ""}`;
  return h("li", { "data-words": words }, samples.length ? details : h("div", about));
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
