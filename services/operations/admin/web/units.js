// Formats numbers for people.

/** @param {number} value */
export const count = (value) => value.toLocaleString("en", { maximumFractionDigits: value < 10 ? 1 : 0 });

/** @param {number} share */
export const percent = (share) => `${count(share * 100)}%`;

/** @param {number} size */
export const bytes = (size) => (size < 2 ** 20 ? `${count(size / 2 ** 10)} KiB` : `${count(size / 2 ** 20)} MiB`);

/** @param {number} [seconds] */
export function duration(seconds) {
  if (seconds === undefined) return "–";
  if (seconds > 0 && seconds < 0.001) return `${count(seconds * 1e6)} µs`;
  return seconds < 1 ? `${count(seconds * 1000)} ms` : `${count(seconds)} s`;
}

/** @param {number} milliseconds since 1970 */
export const dateTime = (milliseconds) => new Date(milliseconds).toLocaleString("sv");

/** @param {number} service */
export const address = (service) => `:${service.toString(16).padStart(8, "0")}`;
