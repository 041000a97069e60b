// Shows the view that the address names.
import { place, takeLink } from "./address.js";
import { get } from "./api.js";
import { begin, mayWrite, session } from "./session.js";
import { closeDialogs } from "./ui/dialogs.js";
import { focus, h, swap } from "./ui/dom.js";
import { failure, skeleton } from "./ui/loading.js";
import { empty, tag } from "./ui/parts.js";
import { catalogView } from "./views/catalog.js";
import { editView, newView } from "./views/edit.js";
import { endpointView } from "./views/endpoint.js";
import { endpointsView } from "./views/endpoints.js";
import { eventView } from "./views/event.js";
import { explainView } from "./views/explain.js";

/** The first match wins. A view gets the query, then the pattern's groups. */
const VIEWS = [
  [/^\/endpoints\/new$/, newView],
  [/^\/endpoints\/([\w-]+)\/edit$/, editView],
  [/^\/endpoints\/([\w-]+)\/events\/([\w-]+)$/, eventView],
  [/^\/endpoints\/([\w-]+)(?:\/(attempts|settings))?$/, endpointView],
  [/^\/catalog$/, catalogView],
  [/^\/events$/, explainView],
  [/^/, endpointsView],
];

const [main, sections, caller, brand] = ["main", "sections", "caller", "brand"].map((id) =>
  document.getElementById(id),
);
let link = {};
let expiredToken = null;
let turn = 0;

function present(content) {
  swap(main, content);
  main.ariaBusy = null;
  document.title = `${main.querySelector("h1").textContent} · ${brand.textContent}`;
  const who = session.caller;
  sections.hidden = !who;
  swap(caller, who && [who.name, !mayWrite() && tag("Read-only")]);
  const links = [...sections.children];
  const current = links.find((one) => location.hash.startsWith(one.hash)) ?? links[0];
  for (const one of links) one.ariaCurrent = one === current ? "page" : null;
}

function shutOut(title, text) {
  turn++;
  session.caller = null;
  closeDialogs();
  const message = empty(title, `${text} Open the portal again from your account.`, null, "h1");
  present(h("div", { role: "alert" }, message));
}

async function load(mine) {
  if (!session.caller) {
    const me = await get(["me"]);
    if (mine !== turn) return null;
    session.caller = me;
  }
  const { path, query } = place();
  const [pattern, view] = VIEWS.find(([one]) => one.test(path));
  return view(query, ...path.match(pattern).slice(1));
}

async function show({ moved = false } = {}) {
  const taken = takeLink(link);
  if (taken.token !== link.token) {
    begin(taken.token);
    swap(main, skeleton());
  }
  link = taken;
  document.documentElement.dataset.theme = link.theme ?? "";
  if (!link.token) return shutOut("This page needs a link", "Its address has no access token.");

  const mine = ++turn;
  if (moved) closeDialogs();
  main.ariaBusy = "true";
  const content = await load(mine).catch((error) => failure(error, show, "h1"));
  if (mine !== turn) return;
  const amongTabs = document.activeElement.closest(".tabs");
  present(content);
  if (moved && !(amongTabs && main.querySelector(".tabs"))) {
    scrollTo(0, 0);
    // A host page that renews the link must not lose the keyboard to its frame.
    if (document.hasFocus()) focus(main.querySelector("h1"));
  }
}

addEventListener("hashchange", () => show({ moved: true }));
addEventListener("refresh", () => show());
addEventListener("expired", () => {
  shutOut("This link has expired", "A link lasts an hour, unless its access is taken away sooner.");
  if (expiredToken === link.token) return;
  expiredToken = link.token;
  // It carries no data, and only the origins that the stack names can be the parent.
  if (parent !== window) parent.postMessage({ type: "tenterhook.portal.expired" }, "*");
});
show();
