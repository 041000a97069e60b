// The controls that narrow an endpoint's deliveries.
import { switches } from "../ui/buttons.js";
import { h, newId } from "../ui/dom.js";
import { field, form, input, momentInput, momentOf, submitButton } from "../ui/fields.js";
import { STATUSES } from "../words.js";

/** `apply` gets the filters that were changed. */
export function filterBar({ events }, { status, ...others }, apply) {
  const types = events.filter((name) => !name.endsWith("*"));
  const choices = h(
    "datalist",
    { id: newId() },
    types.map((value) => h("option", { value })),
  );
  const submit = (controls) =>
    apply({
      type: controls.type.value.trim(),
      resourceId: controls.resourceId.value.trim(),
      since: momentOf(controls.since),
      until: momentOf(controls.until),
    });
  const fields = form(
    "filters",
    submit,
    field("Event type", input("type", others.type, { list: choices.id, placeholder: "Any" })),
    field("Resource ID", input("resourceId", others.resourceId, { placeholder: "Any" })),
    field("Since", momentInput("since", others.since)),
    field("Until", momentInput("until", others.until)),
    choices,
    submitButton("Apply", "plain"),
  );
  const statuses = [["", "All"], ...Object.entries(STATUSES)];
  const open = Object.values(others).some(Boolean);
  return h(
    "div.filter-bar",
    switches("Status", statuses, status ?? "", (chosen) => apply({ status: chosen })),
    h("details", { open }, h("summary", "More filters"), fields),
  );
}
