// The address bar: the link's token, and which view is shown.

/**
 * Takes a new link's token out of the fragment. It is kept in the history entry, which survives
 * a reload, belongs to this frame alone, and works where embedded pages are refused storage.
 */
export function takeLink(current) {
  const given = new URLSearchParams(location.hash.slice(1));
  if (given.has("token")) {
    const token = given.get("token").match(/[\w.:-]+/)?.[0];
    history.replaceState({ token, theme: given.get("theme") }, "", href(["endpoints"]));
  } else if (!history.state) {
    history.replaceState(current, "");
  }
  return history.state;
}

export function place() {
  const [path, query] = location.hash.slice(1).split("?");
  return { path, query: Object.fromEntries(new URLSearchParams(query)) };
}

/** Empty values are left out. */
export function queryString(query) {
  const text = new URLSearchParams(Object.entries(query).filter(([, value]) => value)).toString();
  return text && `?${text}`;
}

export function href(segments, query = {}) {
  return `#/${segments.join("/")}${queryString(query)}`;
}

export function go(segments, query) {
  const target = href(segments, query);
  if (target === location.hash) refresh();
  else location.hash = target;
}

/** Notes a view's filters in the address, so that Back and a reload return to them. */
export function remember(query) {
  history.replaceState(history.state, "", `#${place().path}${queryString(query)}`);
}

export function refresh() {
  dispatchEvent(new Event("refresh"));
}
