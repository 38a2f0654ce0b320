// Calls to the node's admin API.

const PROXY_FAILURES = [502, 503, 504];

const form = /** @type {HTMLFormElement} */ (document.querySelector("#token"));
const field = /** @type {HTMLInputElement} */ (form.querySelector("input"));

/** @type {Promise<void> | undefined} */
let tokenPrompt;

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
      tokenPrompt = undefined;
      resolve(undefined);
    };
  });
}

/** Nothing came back, so it is not known whether the node has the request. */
class NoReply extends Error {}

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
 * Runs one of services/operations/admin/commands.lua. Throws the node's error.
 * @param {string} command
 * @param {object} [args]
 * @param {number} [seconds] how long to wait
 * @returns {Promise<any>}
 */
export async function call(command, args = {}, seconds = 15) {
  await tokenPrompt;
  const token = sessionStorage.getItem("token");
  const reply = await post(command, args, token, seconds).catch(() => undefined);
  if (!reply || PROXY_FAILURES.includes(reply.status)) throw new NoReply("The node does not answer.");
  if (reply.status === 401) {
    if (token === sessionStorage.getItem("token")) tokenPrompt ??= askForToken();
    return call(command, args, seconds);
  }
  if (reply.status !== 200) throw new Error(reply.text);
  const { result, error } = JSON.parse(reply.text);
  if (error !== undefined) throw new Error(error);
  return result;
}

/**
 * Like `call`, for a command that changes something.
 * @type {typeof call}
 */
export const mutate = (command, args, seconds) =>
  call(command, args, seconds).catch((error) => {
    throw error instanceof NoReply
      ? new Error("The node has not answered. It may have done this all the same.")
      : error;
  });

/**
 * Returns a `call` for a query that changes, such as a search. The reply to an outdated query is dropped.
 * @param {string} command
 * @param {(result: any) => void} show
 */
export function latestOnly(command, show) {
  let latest = "";
  return async (/** @type {object} */ args) => {
    const query = JSON.stringify(args);
    latest = query;
    const result = await call(command, args);
    if (query === latest) show(result);
  };
}

/**
 * Runs `step` now, and a second after each run, until `signal` aborts. It pauses while the tab is hidden.
 * @param {AbortSignal} signal
 * @param {() => Promise<unknown>} step
 */
export async function poll(signal, step) {
  while (!signal.aborted) {
    if (!document.hidden) await step();
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
}
