// A line chart of the node's history.
import { element, setText } from "./dom.js";
import { dateTime } from "./units.js";

const MIN_SPAN = 60;
// The node records a point every two seconds. Points this far apart have one missing between them.
const GAP_SECONDS = 3.9;
// The latest point is up to two seconds old when it is fetched, which happens once a second.
const STALE_SECONDS = 6;

/** @typedef {Record<string, number>} Point it covers `seconds`, and `run` identifies one start of the node */

/**
 * Whether a line may join them. The point after a freeze is an average over the freeze, and so stands alone.
 * @param {Point | undefined} before
 * @param {Point} point
 */
const canJoin = (before, point) =>
  before?.run === point.run && point.time - before.time < GAP_SECONDS && before.seconds < GAP_SECONDS;

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 */
function svg(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

/**
 * The caption shows the latest values, or those under the pointer.
 * @param {string} title
 * @param {(value: number) => string} unit
 * @param {Record<string, string>} lines the caption of each field that is drawn
 */
export function chart(title, unit, lines) {
  const fields = Object.keys(lines);
  const paths = fields.map((_, index) => svg("path", { class: `line${index}` }));
  const readings = fields.map((field, index) => element("span", { id: `now-${field}`, className: `line${index}` }));
  const plot = svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": title });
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
  /** @type {number | undefined} the pointer's position, from 0 to 1 */
  let pointer;

  function draw() {
    if (end === 0) return;
    const span = Math.max(end - (points[0]?.time ?? end), MIN_SPAN);
    const top = Math.max(0, ...points.flatMap((point) => fields.map((field) => point[field] ?? 0)));
    const wanted = end - span * (1 - (pointer ?? 1));
    const near = points.find((point) => Math.abs(point.time - wanted) <= GAP_SECONDS / 2);
    const last = points.at(-1);
    const read = last && wanted >= last.time && wanted - last.time < STALE_SECONDS ? last : near;
    fields.forEach((field, index) => {
      const steps = points.map((point, at) => {
        if (point[field] === undefined) return "";
        const spot = `${100 - ((end - point.time) / span) * 100} ${98 - (point[field] / (top || 1)) * 90}`;
        const before = points[at - 1];
        return canJoin(before, point) && before[field] !== undefined ? `L${spot}` : `M${spot}h0`;
      });
      paths[index].setAttribute("d", steps.join(""));
      setText(readings[index], `${read?.[field] === undefined ? "–" : unit(read[field])} ${lines[field]}`.trim());
    });
    setText(peak, `peak ${unit(top)}`);
    setText(from, dateTime((end - span) * 1000).slice(11));
    setText(to, dateTime(wanted * 1000).slice(11));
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
