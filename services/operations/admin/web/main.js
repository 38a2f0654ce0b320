// Shows the page that the URL names, and the node's state above it.
import { call, poll } from "./api.js";
import { link, setText } from "./dom.js";
import { errorsPage } from "./errors.js";
import { nodesPage, overviewPage, reloadPage, roomsPage } from "./node.js";
import { playerPage, playersPage } from "./players.js";
import { servicePage, servicesPage } from "./services.js";
import { dateTime } from "./units.js";

/** @typedef {(signal: AbortSignal, key: string) => HTMLElement[]} Page the signal aborts when the page is left */

/** @type {Record<string, Page>} */
const TABS = {
  overview: overviewPage,
  services: servicesPage,
  players: playersPage,
  rooms: roomsPage,
  nodes: nodesPage,
  errors: errorsPage,
  reload: reloadPage,
};
/** @type {Map<string, Page>} */
const PAGES = new Map(Object.entries({ ...TABS, service: servicePage, player: playerPage }));

const [title, nav, main, state, restart] = ["header strong", "nav", "main", "#state", "#restart"].map(
  (selector) => /** @type {HTMLElement} */ (document.querySelector(selector)),
);
let current = new AbortController();

function show() {
  const [wanted, key] = location.hash.slice(1).split("/");
  // A URL that names no service or player leads to their list.
  const lacksKey = PAGES.has(`${wanted}s`) && !/^[1-9]\d*$/.test(key);
  const name = lacksKey ? `${wanted}s` : PAGES.has(wanted) ? wanted : "overview";
  current.abort();
  setText(restart, "");
  current = new AbortController();
  const tabs = Object.keys(TABS).map((tab) =>
    Object.assign(link(tab, tab), { ariaCurrent: tab.startsWith(name) ? "page" : null }),
  );
  nav.replaceChildren(...tabs);
  main.replaceChildren(...(PAGES.get(name) ?? overviewPage)(current.signal, key));
}

addEventListener("hashchange", show);
show();

/** @type {number | undefined} */
let run;
poll(new AbortController().signal, async () => {
  const node = await call("state", {}, 5).catch(() => ({ state: "not answering" }));
  if (node.name) {
    document.title = `Skyloom: ${node.name}`;
    setText(title, document.title);
  }
  run ??= node.run;
  if (node.run && node.run !== run) {
    run = node.run;
    const when = dateTime(node.started * 1000);
    setText(
      restart,
      `The node started again at ${when}. Its counts begin anew, and an address may be another service's.`,
    );
  }
  main.classList.toggle("stale", !node.run);
  setText(state, node.state);
  state.title = node.started ? `Started ${dateTime(node.started * 1000)}` : "";
  state.className = node.state === "ready" ? "" : "alarming";
});
