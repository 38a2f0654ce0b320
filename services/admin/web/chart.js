// A line chart of the node's history.
import { element } from "./dom.js";
import { moment } from "./units.js";

const SHORTEST_SPAN = 60;

/** @typedef {Record<string, number>} Point */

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
  /** @type {number | undefined} how far across the pointer is */
  let pointer;

  function draw() {
    if (points.length === 0) return;
    const end = points[points.length - 1].time;
    const span = Math.max(end - points[0].time, SHORTEST_SPAN);
    const top = Math.max(0, ...points.flatMap((point) => fields.map((field) => point[field] ?? 0)));
    const wanted = end - span * (1 - (pointer ?? 1));
    const read = points.find((point) => point.time >= wanted) ?? points[points.length - 1];
    fields.forEach((field, index) => {
      const steps = points.map((point, place) => {
        if (point[field] === undefined) return "";
        const spot = `${100 - ((end - point.time) / span) * 100} ${98 - (point[field] / (top || 1)) * 90}`;
        return points[place - 1]?.[field] === undefined ? `M${spot}h0` : `L${spot}`;
      });
      paths[index].setAttribute("d", steps.join(""));
      readings[index].textContent = `${read[field] === undefined ? "–" : unit(read[field])} ${lines[field]}`.trim();
    });
    peak.textContent = `peak ${unit(top)}`;
    from.textContent = moment((end - span) * 1000).slice(11);
    to.textContent = moment(read.time * 1000).slice(11);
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
    /** @param {Point[]} history */
    show(history) {
      points = history;
      draw();
    },
  });
}
