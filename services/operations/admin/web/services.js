// The list of services, and the page of one.
import { actions } from "./actions.js";
import { ask, latestOnly, repeat } from "./api.js";
import { complaint, element, recall, remember, searchBox, section, serviceLink } from "./dom.js";
import { recentErrors } from "./errors.js";
import { showProfile } from "./flame.js";
import { table } from "./table.js";
import { address, bytes, count, percent } from "./units.js";

/**
 * @param {AbortSignal} signal
 * @param {{ filter?: HTMLInputElement, service?: number, most?: number }} wanted
 */
export function serviceTable(signal, { filter, service, most }) {
  let order = recall("order") ?? "cpu";
  /** @type {HTMLButtonElement[]} */
  const sorters = [];
  /** @type {(key: string, title: string) => HTMLElement} */
  const sorter = (key, title) => {
    const button = element("button", { id: `by-${key}`, ariaPressed: `${key === order}` }, title);
    button.onclick = () => {
      order = key;
      remember("order", key);
      // A selection would hold the rows in their old order.
      getSelection()?.removeAllRanges();
      for (const each of sorters) each.ariaPressed = `${each === button}`;
      refresh();
    };
    sorters.push(button);
    return button;
  };
  const list = table("services", service ? "It has ended." : "No service matches.", (row) => row.address, [
    { title: "Service", cell: serviceLink },
    { title: sorter("cpu", "CPU"), numeric: true, cell: (row) => percent(row.cpu), alarming: (row) => row.cpu > 0.8 },
    {
      title: sorter("mailbox", "Mailbox"),
      numeric: true,
      cell: (row) => count(row.mailbox),
      alarming: (row) => row.mailbox > 1000,
    },
    { title: sorter("memory", "Memory"), numeric: true, cell: (row) => bytes(row.memory) },
    { title: sorter("rate", "Messages/s"), numeric: true, cell: (row) => count(row.rate) },
  ]);
  const trouble = complaint();
  const look = latestOnly("services", ({ rows, total }) => list.show(rows, total, most));
  const refresh = () => trouble.attempt(() => look({ order, filter: filter?.value.trim(), service }));
  repeat(signal, refresh);
  return element("div", {}, trouble, list);
}

/** @param {AbortSignal} signal */
export function servicesPage(signal) {
  const filter = searchBox("filter", "Name or address");
  return [section("Services", filter, serviceTable(signal, { filter }))];
}

/** @param {number} service */
function coroutines(service) {
  const waits = { sleep: "a timer", wait: "a wakeup, or a socket" };
  const keyOf = (/** @type {any} */ row) => [row.kind, row.callee?.address, row.caller?.address, row.stack].join();
  const list = table("waiting", "No coroutine waits.", keyOf, [
    { title: "Count", numeric: true, cell: (row) => count(row.count) },
    { title: "Waiting for", cell: (row) => serviceLink(row.callee) ?? waits[row.kind === "sleep" ? "sleep" : "wait"] },
    { title: "On behalf of", cell: (row) => serviceLink(row.caller) },
    { title: "At", cell: (row) => element("pre", {}, row.stack) },
  ]);
  const trouble = complaint();
  const look = async () => list.show(await ask("waiting", { service }));
  trouble.attempt(look);
  return section("Waiting coroutines", actions(trouble)("look", "Look again", look), trouble, list);
}

/** @param {number} service */
function profiler(service) {
  const lengths = [1, 3, 10, 30].map((each) =>
    element("option", { value: `${each}`, selected: each === 3 }, `${each} s`),
  );
  const length = element("select", { ariaLabel: "Length" }, ...lengths);
  const [trouble, output] = [complaint(), element("div")];
  const start = actions(trouble)("profile", "Record", async () => {
    const seconds = Number(length.value);
    start.textContent = "Recording…";
    try {
      output.replaceChildren(...showProfile(await ask("profile", { service, seconds }, seconds + 15)));
    } finally {
      start.textContent = "Record";
    }
  });
  return section("Profile", length, start, trouble, output);
}

/**
 * @param {AbortSignal} signal
 * @param {string} key
 */
export function servicePage(signal, key) {
  const service = Number(key);
  const figures = serviceTable(signal, { service });
  const errors = recentErrors(signal, { most: 5, service });
  return [section(`Service ${address(service)}`, figures), profiler(service), coroutines(service), errors];
}
