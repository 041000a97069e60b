// The filter, and trying it on a sample event before it is saved.
import { call } from "../api.js";
import { mayReceive } from "../session.js";
import { button } from "../ui/buttons.js";
import { indented } from "../ui/code.js";
import { h, swap } from "../ui/dom.js";
import { clearError, field, input, refusal, showError } from "../ui/fields.js";
import { actions, badge, note } from "../ui/parts.js";
import { sentence } from "../words.js";

function sampleOf(types, subscribed) {
  const open = types.filter(mayReceive);
  const likely = [...open.filter((type) => subscribed.includes(type.name)), ...open];
  const { name = "", example } = likely.find((type) => type.example) ?? likely[0] ?? {};
  return indented(`{"type":${JSON.stringify(name)},"data":${example ?? "{}"}}`);
}

function checkSample(text) {
  try {
    JSON.parse(text);
  } catch (error) {
    throw refusal("event", `this is not JSON: ${error.message}`);
  }
}

export function filterPart(endpoint, types) {
  const filter = input("filter", endpoint.filter, { placeholder: "data.status == 'paid'" });
  const attributes = { name: "event", rows: 10, spellcheck: "false" };
  const sample = h("textarea", attributes, sampleOf(types, endpoint.events));
  const verdict = h("div.tags", { role: "status" });

  async function trial() {
    const [expression, event] = [filter.value.trim(), sample.value.trim()];
    if (!expression) throw refusal("filter", "enter a condition to try.");
    checkSample(event);
    // The sample goes as it was typed, so its numbers stay exact.
    const body = `{"filter":${JSON.stringify(expression)},"event":${event}}`;
    const answer = await call("POST", ["webhooks", "filter-test"], { body });
    swap(verdict, [
      answer.matches ? badge("good", "It would be sent") : badge("plain", "It would be left out"),
      answer.note && note(sentence(answer.note)),
    ]);
  }
  function tryIt() {
    clearError(filter.form);
    swap(verdict, null);
    return trial().catch((error) => showError(element, error));
  }

  const hint =
    "A JMESPath condition on the event's type and data. Only events that match are sent.";
  const element = h(
    "div.stack",
    { oninput: () => swap(verdict, null) },
    field("Filter", filter, hint),
    h(
      "details",
      h("summary", "Try it on a sample"),
      h("div.stack", field("Sample event", sample), actions(button("Try filter", tryIt), verdict)),
    ),
  );
  return { element, read: () => filter.value.trim() || null };
}
