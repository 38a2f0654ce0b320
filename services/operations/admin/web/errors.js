// The log's recent errors and warnings.
import { call } from "./api.js";
import { element, liveSection, serviceLink } from "./dom.js";
import { table } from "./table.js";
import { count, dateTime } from "./units.js";

/** @param {{ text: string }} row */
function message({ text }) {
  const [first, ...rest] = text.split("\n");
  if (rest.length === 0) return first;
  return element("details", {}, element("summary", {}, first), element("pre", {}, rest.join("\n")));
}

/** @param {{ service?: { address: number }, services: number }} row */
function sources({ service, services }) {
  const others = services > 1 && ` and ${count(services - 1)} ${services === 2 ? "other" : "others"}`;
  return element("span", {}, serviceLink(service), others);
}

/**
 * @param {AbortSignal} signal
 * @param {{ limit?: number, service?: number }} options
 */
export function recentErrors(signal, { limit, service }) {
  const list = table("errors", "None.", (row) => row.id, [
    { title: "Last", cell: (row) => element("time", {}, dateTime(row.time)) },
    { title: "Level", cell: (row) => row.level, alarming: (row) => row.level === "error" },
    { title: "Service", cell: sources },
    { title: "Times", numeric: true, cell: (row) => count(row.count) },
    { title: "Text", cell: message },
  ]);
  return liveSection(signal, "Recent errors and warnings", list, async () => {
    const rows = await call("errors", { service });
    list.show(rows, rows.length, limit);
  });
}

/** @param {AbortSignal} signal */
export const errorsPage = (signal) => [recentErrors(signal, {})];
