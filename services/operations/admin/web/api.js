// The way to the node.

const PROXY_FAILURES = [502, 503, 504];

const form = /** @type {HTMLFormElement} */ (document.querySelector("#token"));
const field = /** @type {HTMLInputElement} */ (form.querySelector("input"));

/** @type {Promise<void> | undefined} */
let asking;

/** Shows the form until a token has been typed. It is kept for this tab alone. */
function askForToken() {
  form.hidden = false;
  field.placeholder = sessionStorage.getItem("token") ? "That was not it" : "";
  field.focus();
  return new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      sessionStorage.setItem("token", field.value.trim().replace(/[^!-~]/g, "?"));
      field.value = "";
      form.hidden = true;
      asking = undefined;
      resolve(undefined);
    };
  });
}

/** Nothing came back, so it is not known whether the node has the request. */
class Silence extends Error {}

/**
 * @param {string} command
 * @param {object} args
 * @param {string | null} token
 * @param {number} seconds
 */
async function post(command, args, token, seconds) {
  const response = await fetch(`api/${command}`, {
    method: "POST",
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
    body: JSON.stringify(args),
    signal: AbortSignal.timeout(seconds * 1000),
  });
  return { status: response.status, text: await response.text() };
}

/**
 * Runs one of services/operations/admin/commands.lua. Throws the node's complaint.
 * @param {string} command
 * @param {object} [args]
 * @param {number} [seconds] how long to wait
 * @returns {Promise<any>}
 */
export async function ask(command, args = {}, seconds = 15) {
  await asking;
  const token = sessionStorage.getItem("token");
  const answer = await post(command, args, token, seconds).catch(() => undefined);
  if (!answer || PROXY_FAILURES.includes(answer.status)) throw new Silence("The node does not answer.");
  if (answer.status === 401) {
    if (token === sessionStorage.getItem("token")) asking ??= askForToken();
    return ask(command, args, seconds);
  }
  if (answer.status !== 200) throw new Error(answer.text);
  const { result, error } = JSON.parse(answer.text);
  if (error !== undefined) throw new Error(error);
  return result;
}

/**
 * As `ask`, for a command that changes something.
 * @type {typeof ask}
 */
export const order = (command, args, seconds) =>
  ask(command, args, seconds).catch((error) => {
    throw error instanceof Silence
      ? new Error("The node has not answered. It may have done this all the same.")
      : error;
  });

/**
 * Gives an `ask` for a question that changes, such as a search. An answer is dropped if another question has been put.
 * @param {string} command
 * @param {(result: any) => void} show
 */
export function latestOnly(command, show) {
  let latest = "";
  return async (/** @type {object} */ args) => {
    const question = JSON.stringify(args);
    latest = question;
    const result = await ask(command, args);
    if (question === latest) show(result);
  };
}

/**
 * Runs `step` now, and a second after each run, until `signal` aborts. A hidden tab asks for nothing.
 * @param {AbortSignal} signal
 * @param {() => Promise<unknown>} step
 */
export async function repeat(signal, step) {
  while (!signal.aborted) {
    if (!document.hidden) await step();
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
}
