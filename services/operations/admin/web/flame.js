// A profile, as a flame graph and as a list of the busiest functions.
import { element } from "./dom.js";
import { table } from "./table.js";
import { percent } from "./units.js";

const MIN_SHARE = 0.002;
const MAX_FUNCTIONS = 15;

/**
 * @typedef {{ name: string, place: string }} Site
 * @typedef {{ probes: number, functions: Site[], stacks: { frames: number[], samples: number }[] }} Profile
 * @typedef {{ site: Site, samples: number, parent?: Frame, children: Map<number, Frame> }} Frame
 */

/** @param {Profile} profile */
function merge({ functions, stacks }) {
  /** @type {Frame} */
  const root = { site: { name: "all", place: "" }, samples: 0, children: new Map() };
  for (const { frames, samples } of stacks) {
    let parent = root;
    root.samples += samples;
    for (const index of frames) {
      const frame = parent.children.get(index) ?? { site: functions[index], samples: 0, parent, children: new Map() };
      parent.children.set(index, frame);
      frame.samples += samples;
      parent = frame;
    }
  }
  return root;
}

/** @param {Frame} root */
function flameGraph(root) {
  const graph = element("div", { id: "flame" });
  /** @type {Map<Frame, HTMLElement>} */
  const bars = new Map();

  /**
   * @param {Frame} frame
   * @param {number} share of its parent's width
   * @param {HTMLElement[]} callees
   */
  function box(frame, share, callees) {
    const { name, place } = frame.site;
    const title = `${name} ${place}\n${frame.samples} samples, ${percent(frame.samples / root.samples)}`;
    const bar = element("button", { title, onclick: () => zoom(frame) }, name);
    bars.set(frame, bar);
    bar.style.setProperty("--hue", `${[...name].reduce((sum, letter) => sum * 7 + letter.charCodeAt(0), 0) % 45 || 0}`);
    const node = element("div", { className: "frame" }, element("div", { className: "callees" }, ...callees), bar);
    node.style.width = `${share * 100}%`;
    return node;
  }

  /** @param {Frame} focus it gets the whole width */
  function zoom(focus) {
    /** @type {(frame: Frame, share: number) => HTMLElement} */
    const grow = (frame, share) => {
      const callees = [...frame.children.values()].filter((each) => each.samples >= focus.samples * MIN_SHARE);
      callees.sort((one, other) => other.samples - one.samples);
      const boxes = callees.map((each) => grow(each, each.samples / frame.samples));
      return box(frame, share, boxes);
    };
    let whole = grow(focus, 1);
    for (let frame = focus.parent; frame; frame = frame.parent) whole = box(frame, 1, [whole]);
    graph.replaceChildren(whole);
    bars.get(focus)?.focus({ preventScroll: true });
  }

  zoom(root);
  return graph;
}

/**
 * @param {Profile} profile
 * @param {number} all samples
 */
function busiest({ functions, stacks }, all) {
  const rows = functions.map((site) => ({ ...site, own: 0, total: 0 }));
  for (const { frames, samples } of stacks) {
    for (const index of new Set(frames)) rows[index].total += samples;
    if (frames.length > 0) rows[frames[frames.length - 1]].own += samples;
  }
  const list = table("functions", "", (row) => row, [
    { title: "Function", cell: (row) => row.name },
    { title: "Where", cell: (row) => row.place },
    { title: "Itself", numeric: true, cell: (row) => percent(row.own / all) },
    { title: "With callees", numeric: true, cell: (row) => percent(row.total / all) },
  ]);
  list.show(rows.sort((one, other) => other.own - one.own || other.total - one.total).slice(0, MAX_FUNCTIONS));
  return list;
}

/** @param {Profile} profile */
export function showProfile(profile) {
  const root = merge(profile);
  const summary = `It was running Lua at ${root.samples} of ${profile.probes} looks.`;
  if (root.samples === 0) return [element("p", { className: "note" }, summary)];
  const note = element("p", { className: "note" }, `${summary} Callers are below. Click a function to zoom.`);
  return [note, flameGraph(root), busiest(profile, root.samples)];
}
