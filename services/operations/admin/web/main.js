// Shows the page that the address names, and the node's state above it.
import { ask, repeat } from "./api.js";
import { link, write } from "./dom.js";
import { errorsPage } from "./errors.js";
import { nodesPage, overviewPage, reloadPage, roomsPage } from "./node.js";
import { playerPage, playersPage } from "./players.js";
import { servicePage, servicesPage } from "./services.js";
import { moment } from "./units.js";

/** @typedef {(signal: AbortSignal, key: string) => HTMLElement[]} Page the signal aborts when it is left */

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
let visit = new AbortController();

function show() {
  const [wanted, key] = location.hash.slice(1).split("/");
  // An address that names no service or player leads to their list.
  const lacksKey = PAGES.has(`${wanted}s`) && !/^[1-9]\d*$/.test(key);
  const name = lacksKey ? `${wanted}s` : PAGES.has(wanted) ? wanted : "overview";
  visit.abort();
  write(restart, "");
  visit = new AbortController();
  const tabs = Object.keys(TABS).map((tab) =>
    Object.assign(link(tab, tab), { ariaCurrent: tab.startsWith(name) ? "page" : null }),
  );
  nav.replaceChildren(...tabs);
  main.replaceChildren(...(PAGES.get(name) ?? overviewPage)(visit.signal, key));
}

addEventListener("hashchange", show);
show();

/** @type {number | undefined} */
let run;
repeat(new AbortController().signal, async () => {
  const node = await ask("state", {}, 5).catch(() => ({ state: "not answering" }));
  if (node.name) {
    document.title = `Skyloom: ${node.name}`;
    write(title, document.title);
  }
  run ??= node.run;
  if (node.run && node.run !== run) {
    run = node.run;
    const when = moment(node.started * 1000);
    write(
      restart,
      `The node started again at ${when}. Its counts begin anew, and an address may be another service's.`,
    );
  }
  main.classList.toggle("stale", !node.run);
  write(state, node.state);
  state.title = node.started ? `Started ${moment(node.started * 1000)}` : "";
  state.className = node.state === "ready" ? "" : "alarming";
});
