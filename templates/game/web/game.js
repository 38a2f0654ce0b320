// Each button sends the command in its data-command. Each field of a result goes to the element with that id.

import { Client } from "/skyloom.js";

const client = new Client();

/** @param {Record<string, unknown> | null} fields */
function show(fields) {
  for (const [id, value] of Object.entries(fields ?? {})) {
    document.getElementById(id)?.replaceChildren(String(value));
  }
}

/** @param {unknown} error */
function complain(error) {
  show({ notice: error instanceof Error ? error.message : error });
}

/** @param {string} command */
async function act(command) {
  show({ notice: "" });
  try {
    show(await client.call(command));
  } catch (error) {
    complain(error);
  }
}

for (const button of document.querySelectorAll("button")) {
  button.onclick = () => act(button.dataset.command ?? "");
}

client.onStatus((status) => show({ status }));
client.onLogin(() => act("look"));
client.on("ore", (/** @type {{ left: number }} */ { left }) => show({ ore: left }));

try {
  if (!(await client.resume())) await client.guest();
} catch (error) {
  complain(error);
}
