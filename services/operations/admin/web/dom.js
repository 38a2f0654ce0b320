// Helpers that build the page. A string always becomes a text node, so nothing from the node can be markup.
import { poll } from "./api.js";
import { address } from "./units.js";

/** @typedef {Node | string | false | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, unknown>} properties
 * @param {...Child} children
 */
export function element(tag, properties = {}, ...children) {
  const node = document.createElement(tag);
  Object.assign(node, properties);
  node.append(...children.flatMap((child) => (child ? [child] : [])));
  return node;
}

/**
 * Unchanged text is left alone, so that it stays selected.
 * @param {Element} target
 * @param {string} text
 */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/**
 * @param {string} title
 * @param {...Child} children
 */
export function section(title, ...children) {
  return element("section", {}, element("h2", {}, title), ...children);
}

/**
 * @param {string} hash
 * @param {string} text
 */
export function link(hash, text) {
  return element("a", { href: `#${hash}` }, text);
}

/** @param {{ address: number, name?: string, absent?: boolean }} [service] */
export function serviceLink(service) {
  if (!service) return undefined;
  if (service.absent) return `${address(service.address)} (ended, or on another node)`;
  return link(`service/${service.address}`, `${address(service.address)} ${service.name ?? ""}`.trim());
}

/** A line that shows why the last `attempt` failed. */
export function errorLine() {
  const line = element("p", { className: "error", role: "alert" });
  return Object.assign(line, {
    /** @param {() => Promise<unknown>} step */
    async attempt(step) {
      try {
        await step();
        setText(line, "");
      } catch (error) {
        setText(line, /** @type {Error} */ (error).message);
      }
    },
  });
}

/**
 * A section that is refreshed until `signal` aborts.
 * @param {AbortSignal} signal
 * @param {string} title
 * @param {HTMLElement} content
 * @param {() => Promise<unknown>} refresh
 */
export function liveSection(signal, title, content, refresh) {
  const errors = errorLine();
  poll(signal, () => errors.attempt(refresh));
  return section(title, errors, content);
}

/**
 * What is typed or chosen on a page is kept with its entry in the browser's history, so that Back finds it again.
 * @param {string} name
 * @param {string} value
 */
export function remember(name, value) {
  history.replaceState({ ...history.state, [name]: value }, "");
}

/** @type {(name: string) => string | undefined} */
export const recall = (name) => history.state?.[name];

/**
 * @param {string} id
 * @param {string} placeholder
 */
export function searchBox(id, placeholder) {
  const box = element("input", { id, type: "search", placeholder, ariaLabel: placeholder, value: recall(id) ?? "" });
  box.addEventListener("input", () => remember(id, box.value));
  return box;
}
