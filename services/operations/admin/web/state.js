// A player's state as a tree. A part is fetched when it is opened, so that any size can be read.
import { actions } from "./actions.js";
import { call } from "./api.js";
import { element, errorLine, setText } from "./dom.js";
import { bytes, count } from "./units.js";

/**
 * @typedef {{ step: string, key: string, kind: string, text: string, size: number, is_cut: boolean }} Entry
 * @typedef {{ line: HTMLElement, show: (entry: Entry) => Promise<unknown> }} Branch
 */

/**
 * @param {number} player
 * @param {string[]} path
 * @returns {Branch} an entry that can be opened
 */
function branch(player, path) {
  const [summary, inside] = [element("summary"), stateTree(player, path)];
  const line = element("details", {}, summary, inside);
  line.ontoggle = () => line.open && inside.refresh();
  return {
    line,
    async show({ key, kind, text, size }) {
      const length = kind === "table" ? `${count(size)} ${size === 1 ? "entry" : "entries"}` : bytes(size);
      setText(summary, `${key} = ${text} (${length})`);
      if (line.open) await inside.refresh();
    },
  };
}

/** @returns {Branch} */
function leaf() {
  const line = element("div", { className: "leaf" });
  return { line, show: async ({ key, text }) => setText(line, `${key} = ${text}`) };
}

/**
 * A table or a long string. Its `refresh` fetches all that is shown again, and leaves open what is open.
 * @param {number} player
 * @param {string[]} path
 * @param {(is_live: boolean) => void} [onLoad]
 */
export function stateTree(player, path, onLoad) {
  const [errors, content] = [errorLine(), element("div")];
  /** @type {Map<string, Branch>} */
  let branches = new Map();
  /** @type {any[]} the node's replies */
  let pages = [];

  /** @param {Entry[]} entries */
  function showEntries(entries) {
    const before = branches;
    branches = new Map();
    const shown = entries.map((entry) => {
      const key = `${entry.is_cut} ${entry.step}`;
      const item = before.get(key) ?? (entry.is_cut ? branch(player, [...path, entry.step]) : leaf());
      branches.set(key, item);
      return item.show(entry);
    });
    const lines = new Set([...branches.values()].map(({ line }) => /** @type {Node} */ (line)));
    for (const child of [...content.childNodes]) if (!lines.has(child)) child.remove();
    let next = content.firstChild;
    for (const line of lines) {
      if (line === next) next = next.nextSibling;
      else content.insertBefore(line, next);
    }
    return Promise.all(shown);
  }

  /** @param {any[]} kept the pages that need not be fetched @param {number} wanted how many there are to be */
  async function load(kept, wanted) {
    const fresh = [...kept];
    while (fresh.length === 0 || (fresh.length < wanted && fresh.at(-1).next)) {
      fresh.push(await call("player_state", { player, path, from: fresh.at(-1)?.next }));
    }
    pages = fresh;
    const { kind, size, next, is_live } = pages.at(-1);
    onLoad?.(is_live);
    more.hidden = !next;
    if (next) setText(more, `Show more (${kind === "table" ? count(size - next) : bytes(size - next)} left)`);
    if (kind !== "table") setText(content, pages.map((page) => page.text).join(""));
    else if (size === 0) setText(content, "{}");
    else await showEntries(pages.flatMap((page) => page.entries));
  }

  const more = actions(errors)("", "", () => load(pages, pages.length + 1));
  more.hidden = true;
  return Object.assign(element("div", { className: "part" }, content, more, errors), {
    refresh: () => errors.attempt(() => load([], pages.length)),
  });
}
