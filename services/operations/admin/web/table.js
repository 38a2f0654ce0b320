// A table that can be refreshed while it is read. A row keeps its element for as long as its key is there, and with it
// its focus, its selection and whatever is open in it.
import { element, setText } from "./dom.js";

// Rows do not move for this long after the pointer has moved over them, so that a click hits what it was aimed at.
const AIMING_MILLISECONDS = 1000;

/**
 * @typedef {object} Column
 * @property {import("./dom.js").Child} title
 * @property {(row: any) => import("./dom.js").Child} cell
 * @property {boolean} [numeric]
 * @property {(row: any) => boolean} [alarming]
 */

/** @param {Node} node */
function isSelected(node) {
  const selection = getSelection();
  return selection?.type === "Range" && selection.containsNode(node, true);
}

/** @param {Element} line */
const isBeingRead = (line) => isSelected(line) || line.querySelector("details[open]") !== null;

/**
 * Makes `old` look like `fresh` by reusing its nodes, and leaves selected text as it is.
 * @param {ChildNode} old
 * @param {ChildNode} fresh
 */
function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old instanceof Element && fresh instanceof Element && old.tagName === fresh.tagName) {
    for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
    const [olds, freshes] = [[...old.childNodes], [...fresh.childNodes]];
    for (const [index, child] of olds.entries()) {
      if (freshes[index]) patch(child, freshes[index]);
      else if (!isSelected(child)) child.remove();
    }
    old.append(...freshes.slice(olds.length));
  } else if (!isSelected(old)) old.replaceWith(fresh);
}

/**
 * Moves the others around the line that has the focus, since an element that is moved loses it.
 * @param {HTMLElement} body
 * @param {HTMLElement[]} lines
 * @param {boolean} keepsOrder only new lines are placed
 */
function arrange(body, lines, keepsOrder) {
  let next = body.firstChild;
  for (const line of lines) {
    const stays = line.parentNode === body && (keepsOrder || line === next || line.contains(document.activeElement));
    if (stays) next = line.nextSibling;
    else body.insertBefore(line, next);
  }
}

/**
 * @param {string} id
 * @param {string} whenEmpty
 * @param {(row: any) => unknown} keyOf identifies a row
 * @param {Column[]} columns
 */
export function table(id, whenEmpty, keyOf, columns) {
  const head = columns.map(({ title, numeric }) => element("th", { className: numeric ? "numeric" : "" }, title));
  const body = element("tbody");
  const note = element("p", { className: "note" });
  const grid = element("table", { id }, element("thead", {}, element("tr", {}, ...head)), body);

  /** @type {Map<unknown, HTMLElement>} */
  const lines = new Map();
  /** @type {{ rows: any[], total: number, limit: number }} */
  let latest;
  let [aimedAt, retry] = [-Infinity, 0];
  body.onpointermove = body.onpointerdown = () => {
    aimedAt = performance.now();
  };

  /** @param {any} row */
  function lineOf(row) {
    const cells = columns.map(({ cell, numeric, alarming }) => {
      const className = `${numeric ? "numeric" : ""} ${alarming?.(row) ? "alarming" : ""}`.trim();
      return element("td", { className }, cell(row));
    });
    const [fresh, old] = [element("tr", { className: "" }, ...cells), lines.get(keyOf(row))];
    if (old) patch(old, fresh);
    else lines.set(keyOf(row), fresh);
    return old ?? fresh;
  }

  function draw() {
    const isAimedAt = performance.now() - aimedAt < AIMING_MILLISECONDS;
    const all = [...lines.values()];
    const read = all.filter(isBeingRead);
    const kept = new Set([...read, ...all.filter((line) => line.contains(document.activeElement))]);
    clearTimeout(retry);
    if (body.isConnected && (isAimedAt || kept.size > 0)) retry = setTimeout(draw, AIMING_MILLISECONDS);
    if (isAimedAt) return;

    const { rows, total, limit } = latest;
    const isKept = (/** @type {any} */ row) => kept.has(lines.get(keyOf(row)) ?? body);
    const wanted = new Set(rows.filter((row, index) => index < limit || isKept(row)).map(lineOf));
    for (const [key, line] of lines) {
      if (wanted.has(line)) continue;
      line.className = "gone";
      if (kept.has(line)) continue;
      line.remove();
      lines.delete(key);
    }
    body.classList.toggle("held", read.length > 0);
    arrange(body, [...wanted], read.length > 0);
    setText(note, total === 0 ? whenEmpty : total > wanted.size ? `${wanted.size} of ${total} are shown.` : "");
  }

  return Object.assign(element("div", { className: "table" }, grid, note), {
    /**
     * While a row is open or selected, that row stays and the order is frozen.
     * @param {any[]} rows
     * @param {number} [total] how many the node has
     * @param {number} [limit] how many to show
     */
    show(rows, total = rows.length, limit = rows.length) {
      latest = { rows, total, limit };
      draw();
    },
  });
}
