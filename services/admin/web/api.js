// The way to the node.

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

/**
 * Runs one of services/admin/commands.lua. Throws the node's complaint.
 * @param {string} command
 * @param {object} [args]
 * @param {number} [seconds] how long to wait
 * @returns {Promise<any>}
 */
export async function ask(command, args = {}, seconds = 15) {
  await asking;
  const token = sessionStorage.getItem("token");
  const response = await fetch(`api/${command}`, {
    method: "POST",
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
    body: JSON.stringify(args),
    signal: AbortSignal.timeout(seconds * 1000),
  }).catch(() => {
    throw new Error("The node does not answer.");
  });
  if (response.status === 401) {
    if (token === sessionStorage.getItem("token")) asking ??= askForToken();
    return ask(command, args, seconds);
  }
  if (!response.ok) throw new Error(await response.text());
  const { result, error } = await response.json();
  if (error !== undefined) throw new Error(error);
  return result;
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
