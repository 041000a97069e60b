// Modal dialogs. The browser holds the focus in them, and gives it back.
import { button } from "./buttons.js";
import { h, newId } from "./dom.js";
import { form, submitButton } from "./fields.js";
import { actions } from "./parts.js";

/** `content` gets the function that closes the dialog. A `lasting` one outlives its view. */
export function dialog(title, content, { lasting = false } = {}) {
  const caption = h("h2", { id: newId() }, title);
  const attributes = { "aria-labelledby": caption.id, "data-lasting": lasting };
  const element = h(
    "dialog",
    attributes,
    caption,
    content(() => element.close()),
  );
  element.addEventListener("close", () => element.remove());
  document.body.append(element);
  element.showModal();
  return element;
}

export function closeDialogs() {
  for (const one of document.querySelectorAll("dialog:not([data-lasting])")) one.close();
}

/** Asks before `work`, and stays open to show its error. `work` may return what comes next. */
export function confirmation({ title, content, label, kind, refusal = "Cancel" }, work) {
  dialog(title, (close) => {
    const submit = async (controls) => {
      const next = await work(controls);
      close();
      next?.();
    };
    return form(
      "stack",
      submit,
      content,
      actions(button(refusal, close), submitButton(label, kind)),
    );
  });
}
