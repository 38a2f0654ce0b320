// Each button sends the command in its data-command. Each field of a result goes to the element with that id.

import { Client, SkyloomError } from "/skyloom.js";

const client = new Client();
const buttons = document.querySelectorAll("button");

/** @param {Record<string, unknown> | null} fields */
function show(fields) {
  for (const [id, value] of Object.entries(fields ?? {})) {
    document.getElementById(id)?.replaceChildren(String(value));
  }
}

/** Players read the game's own refusals. Any other error is for you, in the console. @param {unknown} error */
function complain(error) {
  if (error instanceof SkyloomError && error.fromGame) return show({ notice: error.message });
  console.warn(error);
  show({ notice: client.status === "offline" ? "Reload the page to play here." : "Something went wrong." });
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

for (const button of buttons) {
  // A double click or a held key is one press, and the next press waits for the answer to this one.
  button.onkeydown = (event) => !(event.repeat && event.key === "Enter");
  button.onclick = async (event) => {
    if (event.detail === 2 || button.ariaBusy) return;
    button.ariaBusy = "true";
    await act(button.dataset.command ?? "");
    button.ariaBusy = null;
  };
}

client.onStatus((status, reason) => {
  show({ status });
  if (reason) complain(reason);
  // A press during a cut would wait unseen, and run when the connection is back.
  for (const button of buttons) button.disabled = status !== "online";
});
client.onLogin(() => act("look"));
client.on("ore", (/** @type {{ left: number }} */ { left }) => show({ ore: left }));

try {
  if (!(await client.resume())) await client.guest();
} catch (error) {
  complain(error);
}
