// What the log has lately called an error or a warning.
import { ask } from "./api.js";
import { element, live, serviceLink } from "./dom.js";
import { table } from "./table.js";
import { count, moment } from "./units.js";

/** @param {{ text: string }} row */
function story({ text }) {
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
 * @param {{ most?: number, service?: number }} wanted
 */
export function recentErrors(signal, { most, service }) {
  const list = table("errors", "None.", (row) => row.id, [
    { title: "Last", cell: (row) => element("time", {}, moment(row.time)) },
    { title: "Level", cell: (row) => row.level, alarming: (row) => row.level === "error" },
    { title: "Service", cell: sources },
    { title: "Times", numeric: true, cell: (row) => count(row.count) },
    { title: "Text", cell: story },
  ]);
  return live(signal, "Recent errors and warnings", list, async () => {
    const rows = await ask("errors", { service });
    list.show(rows, rows.length, most);
  });
}

/** @param {AbortSignal} signal */
export const errorsPage = (signal) => [recentErrors(signal, {})];
