// The list of services, and the page of one.
import { actions } from "./actions.js";
import { call, latestOnly, poll } from "./api.js";
import { element, errorLine, recall, remember, searchBox, section, serviceLink } from "./dom.js";
import { recentErrors } from "./errors.js";
import { showProfile } from "./flame.js";
import { table } from "./table.js";
import { address, bytes, count, percent } from "./units.js";

/**
 * @param {AbortSignal} signal
 * @param {{ filter?: HTMLInputElement, service?: number, limit?: number }} options
 */
export function serviceTable(signal, { filter, service, limit }) {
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
  const errors = errorLine();
  const fetchRows = latestOnly("services", ({ rows, total }) => list.show(rows, total, limit));
  const refresh = () => errors.attempt(() => fetchRows({ order, filter: filter?.value.trim(), service }));
  poll(signal, refresh);
  return element("div", {}, errors, list);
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
  const errors = errorLine();
  const fetchRows = async () => list.show(await call("waiting", { service }));
  errors.attempt(fetchRows);
  return section("Waiting coroutines", actions(errors)("look", "Look again", fetchRows), errors, list);
}

/** @param {number} service */
function profiler(service) {
  const lengths = [1, 3, 10, 30].map((each) =>
    element("option", { value: `${each}`, selected: each === 3 }, `${each} s`),
  );
  const length = element("select", { ariaLabel: "Length" }, ...lengths);
  const [errors, output] = [errorLine(), element("div")];
  const start = actions(errors)("profile", "Record", async () => {
    const seconds = Number(length.value);
    start.textContent = "Recording…";
    try {
      output.replaceChildren(...showProfile(await call("profile", { service, seconds }, seconds + 15)));
    } finally {
      start.textContent = "Record";
    }
  });
  return section("Profile", length, start, errors, output);
}

/**
 * @param {AbortSignal} signal
 * @param {string} key
 */
export function servicePage(signal, key) {
  const service = Number(key);
  const load = serviceTable(signal, { service });
  const errors = recentErrors(signal, { limit: 5, service });
  return [section(`Service ${address(service)}`, load), profiler(service), coroutines(service), errors];
}
