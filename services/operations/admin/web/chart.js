// A line chart of the node's history.
import { element, write } from "./dom.js";
import { moment } from "./units.js";

const SHORTEST_SPAN = 60;
// The node notes a point every two seconds. Points this far apart have one missing between them.
const GAP_SECONDS = 3.9;
// The latest point is up to two seconds old when it is asked for, once a second.
const STALE_SECONDS = 6;

/** @typedef {Record<string, number>} Point it covers `seconds`, and `run` tells one start of the node from another */

/**
 * Whether a line may join them. The point after a freeze is an average over the freeze, and so stands alone.
 * @param {Point | undefined} before
 * @param {Point} point
 */
const isUnbroken = (before, point) =>
  before?.run === point.run && point.time - before.time < GAP_SECONDS && before.seconds < GAP_SECONDS;

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 */
function drawn(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

/**
 * It shows the latest figures, or those under the pointer.
 * @param {string} title
 * @param {(value: number) => string} unit
 * @param {Record<string, string>} lines the caption of each field that is drawn
 */
export function chart(title, unit, lines) {
  const fields = Object.keys(lines);
  const paths = fields.map((_, index) => drawn("path", { class: `line${index}` }));
  const readings = fields.map((field, index) => element("span", { id: `now-${field}`, className: `line${index}` }));
  const plot = drawn("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": title });
  plot.append(...paths);
  const [peak, from, to] = [element("span"), element("span"), element("span")];
  const figure = element(
    "figure",
    {},
    element("figcaption", {}, element("b", {}, title), ...readings),
    plot,
    element("footer", {}, from, peak, to),
  );

  /** @type {Point[]} */
  let points = [];
  let end = 0;
  /** @type {number | undefined} how far across the pointer is */
  let pointer;

  function draw() {
    if (end === 0) return;
    const span = Math.max(end - (points[0]?.time ?? end), SHORTEST_SPAN);
    const top = Math.max(0, ...points.flatMap((point) => fields.map((field) => point[field] ?? 0)));
    const wanted = end - span * (1 - (pointer ?? 1));
    const near = points.find((point) => Math.abs(point.time - wanted) <= GAP_SECONDS / 2);
    const last = points.at(-1);
    const read = last && wanted >= last.time && wanted - last.time < STALE_SECONDS ? last : near;
    fields.forEach((field, index) => {
      const steps = points.map((point, place) => {
        if (point[field] === undefined) return "";
        const spot = `${100 - ((end - point.time) / span) * 100} ${98 - (point[field] / (top || 1)) * 90}`;
        const before = points[place - 1];
        return isUnbroken(before, point) && before[field] !== undefined ? `L${spot}` : `M${spot}h0`;
      });
      paths[index].setAttribute("d", steps.join(""));
      write(readings[index], `${read?.[field] === undefined ? "–" : unit(read[field])} ${lines[field]}`.trim());
    });
    write(peak, `peak ${unit(top)}`);
    write(from, moment((end - span) * 1000).slice(11));
    write(to, moment(wanted * 1000).slice(11));
  }

  plot.addEventListener("pointermove", (event) => {
    const box = plot.getBoundingClientRect();
    pointer = (event.clientX - box.left) / box.width;
    draw();
  });
  plot.addEventListener("pointerleave", () => {
    pointer = undefined;
    draw();
  });
  return Object.assign(figure, {
    /**
     * @param {Point[]} history
     * @param {number} now by the node's clock
     */
    show(history, now) {
      [points, end] = [history, now];
      draw();
    },
  });
}
