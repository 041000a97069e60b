// Forms and their fields. An error is shown at the field that it names.
import { Problem } from "../api.js";
import { sentence } from "../words.js";
import { whileBusy } from "./buttons.js";
import { h, newId } from "./dom.js";

/** Worded as the API words its own. */
export function refusal(name, cause) {
  return new Problem(422, { detail: `${name}: ${cause}` });
}

export const input = (name, value, attributes) =>
  h("input", { name, value, autocomplete: "off", spellcheck: "false", ...attributes });

/** `options` are pairs of a value and a label. */
export function select(name, options, chosen) {
  const option = ([value, label]) => h("option", { value, selected: value === chosen }, label);
  return h("select", { name }, options.map(option));
}

export function field(label, control, hint) {
  control.id = newId();
  const help = hint && h("p.note", { id: newId() }, hint);
  if (help) control.setAttribute("aria-describedby", help.id);
  const caption = h("label", { for: control.id }, label);
  return h("div.field", { "data-field": control.name }, caption, control, help);
}

export function fieldGroup(name, legend, ...content) {
  return h("fieldset.field", { "data-field": name }, h("legend", legend), content);
}

export function checkbox(attributes, label, hint) {
  const box = h("input", { type: "checkbox", ...attributes });
  return h("label.check", box, h("span", h("span", label), hint && h("span.note", hint)));
}

/** A field for an instant, in the reader's time zone. */
export function momentInput(name, iso) {
  const date = new Date(iso || NaN);
  const local = new Date(date - date.getTimezoneOffset() * 60_000).toJSON()?.slice(0, 16);
  return input(name, local, { type: "datetime-local", max: "9999-12-31T23:59" });
}

export function momentOf(control) {
  if (control.validity.badInput) throw refusal(control.name, "give both a date and a time.");
  return control.value ? new Date(control.value).toISOString() : null;
}

export function clearError(element) {
  element.querySelector(".error")?.remove();
  const control = element.querySelector("[aria-invalid]");
  control?.removeAttribute("aria-invalid");
  control?.removeAttribute("aria-errormessage");
}

export function showError(element, error) {
  const [, name, part, cause] = error.message.match(/^(\w+)(\S*): (.+)/s) ?? [];
  const home = element.querySelector(`[data-field="${name}"]`);
  const text = home ? sentence(part.startsWith(".") ? `${part.slice(1)}: ${cause}` : cause) : null;
  const message = h("p.error", { role: "alert", id: newId() }, text ?? error.message);
  if (home) {
    home.append(message);
    home.closest("details")?.setAttribute("open", "");
    const control = home.querySelector("input, select, textarea");
    control?.setAttribute("aria-invalid", "true");
    control?.setAttribute("aria-errormessage", message.id);
    control?.focus();
  } else {
    element.lastElementChild.before(message);
  }
  message.scrollIntoView({ block: "nearest" });
}

/** `submit` gets the form's controls. The submit button belongs in the last piece of content. */
export function form(kind, submit, ...content) {
  function onsubmit(event) {
    event.preventDefault();
    const work = () => {
      clearError(element);
      return submit(element.elements);
    };
    const control = element.querySelector("[type=submit]");
    whileBusy(control, work).catch((error) => showError(element, error));
  }
  const element = h(`form.${kind}`, { novalidate: true, onsubmit }, content);
  return element;
}

export const submitButton = (label, kind = "primary") =>
  h(`button.button.${kind}`, { type: "submit" }, label);
