// Adding an endpoint, and changing one.
import { go, href } from "../address.js";
import { call, get, uuid } from "../api.js";
import { showSecret } from "../endpoint/secret.js";
import { LIST_STEP, trailTo } from "../endpoint/state.js";
import { advancedPart } from "../form/advanced.js";
import { eventsPart } from "../form/events.js";
import { chosenTeam, teamField } from "../form/team.js";
import { eventTypes, mayWrite, onlyTeam } from "../session.js";
import { linkButton, toast } from "../ui/buttons.js";
import { h } from "../ui/dom.js";
import { field, form, input, refusal, submitButton } from "../ui/fields.js";
import { actions, empty, heading, padded } from "../ui/parts.js";

const BLANK = {
  format: "standard",
  url: "",
  name: null,
  events: [],
  headerNames: [],
  filter: null,
  rateLimit: null,
  retrySchedule: null,
  timeoutSeconds: null,
  envelope: true,
  headerPrefix: null,
};

const readOnly = () => empty("Your access is read-only", "It cannot change endpoints.", null, "h1");

/** `save` gets only what differs from `old`: each field sent can need rights of its own. */
function endpointForm(old, types, label, save) {
  const [events, advanced] = [eventsPart(types, old.events), advancedPart(old, types)];
  function submit(controls) {
    const url = controls.url.value.trim();
    if (!url) throw refusal("url", "enter the address that should get the events.");
    const values = {
      url,
      name: controls.name.value.trim() || null,
      ...(!old.id && { teamId: chosenTeam(controls) }),
      events: events.read(),
      ...advanced.read(controls),
    };
    const differs = ([name, value]) => JSON.stringify(value) !== JSON.stringify(old[name]);
    return save(Object.fromEntries(Object.entries(values).filter(differs)));
  }
  const url = input("url", old.url, { type: "url", required: true, placeholder: "https://" });
  const moving = old.headerNames.length
    ? " Moving to another host removes the custom headers."
    : "";
  const basics = padded(
    field("URL", url, `A public HTTPS address that takes POST requests.${moving}`),
    field(
      "Name",
      input("name", old.name, { maxlength: 256 }),
      "Optional. Shown in place of the host name.",
    ),
    !old.id && !onlyTeam() && teamField(old.teamHint),
    events.element,
  );
  const cancel = linkButton("Cancel", href(["endpoints", old.id].filter(Boolean)));
  const buttons = actions(cancel, submitButton(label));
  return form("editor", submit, h("div.card", basics), advanced.element, buttons);
}

export async function newView({ teamId }) {
  if (!mayWrite()) return readOnly();
  // With an id made here, saving again after a lost answer cannot add a second endpoint.
  const id = uuid();
  async function create(values) {
    try {
      const { secret } = await call("POST", ["webhooks"], { body: { id, ...values } });
      if (secret) await showSecret(secret);
      toast("The endpoint is added. Try it with a test event.");
    } catch (error) {
      if (error.code !== "id_taken") throw error;
      const text =
        "An earlier try added this endpoint. Check its settings, and regenerate any secret.";
      toast(text, { failed: true });
    }
    go(["endpoints", id]);
  }
  return [
    heading({ trail: [LIST_STEP], title: "Add endpoint" }),
    endpointForm({ ...BLANK, teamHint: teamId }, await eventTypes(), "Add endpoint", create),
  ];
}

export async function editView(_query, id) {
  if (!mayWrite()) return readOnly();
  const [endpoint, types] = await Promise.all([get(["webhooks", id]), eventTypes()]);
  async function update(body) {
    await call("PATCH", ["webhooks", id], { body });
    toast("The changes are saved.");
    go(["endpoints", id, "settings"]);
  }
  return [
    heading({ trail: trailTo(endpoint), title: "Edit endpoint" }),
    endpointForm(endpoint, types, "Save changes", update),
  ];
}
