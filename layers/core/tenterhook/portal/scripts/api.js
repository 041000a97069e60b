// Calls to the public API, which lives beside the page under whatever prefix that has.
import { queryString } from "./address.js";
import { parseAnswer } from "./json.js";

export const API_ROOT = `${location.origin}${location.pathname.replace(/\/+portal\/*$/, "")}/v1`;

const PATIENCE_MS = 35_000;
const TROUBLES = {
  0: "The service could not be reached. Check your connection and try again.",
  429: "Too many requests at once. Wait a moment and try again.",
};

let token = null;

export function useToken(given) {
  token = given;
}

export class Problem extends Error {
  /** The gateway's own errors have no `detail`, and one about AWS would not help a customer. */
  constructor(status, { code, detail } = {}) {
    const fallback = TROUBLES[status] ?? "The service had a problem. Try again in a moment.";
    super((status < 500 && detail) || fallback);
    this.status = status;
    this.code = code;
  }
}

/** `body` is a value, or JSON text. */
export async function call(method, segments, { query = {}, body, key } = {}) {
  const sentWith = token;
  const path = segments.map(encodeURIComponent).join("/");
  let response, text;
  try {
    response = await fetch(`${API_ROOT}/${path}${queryString(query)}`, {
      method,
      headers: {
        Authorization: `Bearer ${token}`,
        ...(body && { "Content-Type": "application/json" }),
        ...(key && { "Idempotency-Key": key }),
      },
      body: typeof body === "object" ? JSON.stringify(body) : body,
      credentials: "omit",
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    text = await response.text();
  } catch {
    throw new Problem(0);
  }
  if (response.ok) return text ? parseAnswer(text) : null;
  if (response.status === 401 && sentWith === token) dispatchEvent(new Event("expired"));
  const explained = response.headers.get("Content-Type") === "application/problem+json";
  throw new Problem(response.status, explained ? JSON.parse(text) : {});
}

export const get = (segments, query) => call("GET", segments, { query });

/** `crypto.randomUUID` is missing in a frame whose host page is not served over HTTPS. */
export function uuid() {
  const digit = () => (crypto.getRandomValues(new Uint8Array(1))[0] % 16).toString(16);
  return "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, digit);
}
