// Buttons, and word of how their work went.
import { h } from "./dom.js";

const TOAST_MS = 6000;

/** Word of a failure stays until it is dismissed or replaced. */
export function toast(text, { failed = false } = {}) {
  const element = h(failed ? "div.toast.bad" : "div.toast", h("span", text));
  if (failed) element.append(button("Dismiss", () => element.remove()));
  else setTimeout(() => element.remove(), TOAST_MS);
  document.getElementById("toasts").replaceChildren(element);
}

/** Runs `work` unless the control is already at it. `disabled` would lose the keyboard's place. */
export async function whileBusy(control, work) {
  if (control.ariaDisabled) return;
  control.ariaDisabled = "true";
  try {
    await work();
  } finally {
    control.ariaDisabled = null;
  }
}

function report(error) {
  if (error.status !== 401) toast(error.message, { failed: true });
}

export function button(label, work, { kind = "plain", ...attributes } = {}) {
  const onclick = () => whileBusy(element, work).catch(report);
  const element = h(`button.button.${kind}`, { type: "button", onclick, ...attributes }, label);
  return element;
}

/** A row of buttons, one of them pressed. `options` are pairs of a value and a label. */
export function switches(label, options, chosen, onchoose) {
  const buttons = options.map(([value, text], index) => {
    function choose() {
      buttons.forEach((each, place) => (each.ariaPressed = place === index));
      onchoose(value);
    }
    return button(text, choose, { "aria-pressed": String(value === chosen) });
  });
  return h("div.switches", { role: "group", "aria-label": label }, buttons);
}

export function linkButton(label, href, kind = "plain") {
  return h(`a.button.${kind}`, { href }, label);
}

/** Where the clipboard is refused, as in a frame without leave to use it, `shown` is selected. */
export function copyButton(text, shown) {
  const label = h("span", { "aria-live": "polite" }, "Copy");
  return button(label, async () => {
    try {
      await navigator.clipboard.writeText(text);
      label.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(shown);
      label.textContent = "Selected: copy it now";
    }
    setTimeout(() => (label.textContent = "Copy"), TOAST_MS);
  });
}

export function copyable(text) {
  const shown = h("code", text);
  return h("div.copyable", shown, copyButton(text, shown));
}
