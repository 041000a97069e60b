// Who the link acts as. It only decides what to offer: the API checks every call.
import { get, useToken } from "./api.js";

export const FORMATS = JSON.parse(document.documentElement.dataset.formats);

export const session = { caller: null, eventTypes: null };

export function begin(token) {
  useToken(token);
  Object.assign(session, { caller: null, eventTypes: null });
}

const has = (scope) => session.caller.scopes.includes(scope);

export const mayWrite = () => has("webhooks:write");
export const mayReceive = ({ scope }) => !scope || has(scope) || has("*:read");
export const hasAllTeams = () => session.caller.teamIds.includes("*");

/** The caller's team, if it has just one. */
export function onlyTeam() {
  const [first, ...others] = session.caller.teamIds;
  return hasAllTeams() || others.length ? null : first;
}

export async function eventTypes() {
  if (session.eventTypes) return session.eventTypes;
  const types = [];
  let cursor = null;
  do {
    const page = await get(["event-types"], { cursor });
    types.push(...page.items);
    cursor = page.nextCursor;
  } while (cursor);
  session.eventTypes = types;
  return types;
}
