// Finding players, and the page of one.
import { actions } from "./actions.js";
import { ask, latestOnly, order } from "./api.js";
import { complaint, element, link, searchBox, section, serviceLink, write } from "./dom.js";
import { part } from "./state.js";
import { table } from "./table.js";
import { moment } from "./units.js";

const BAN_LENGTHS = { "an hour": 3600, "a day": 86400, "a week": 604800, "for good": undefined };
const END_OF_DATES = 8e15;

/** @param {{ logins?: { kind: string, name: string }[] }} player */
function names({ logins }) {
  if (!logins) return "unknown, while the database does not answer";
  return logins.map(({ kind, name }) => (kind === "password" ? name : `${name} (${kind})`)).join(", ") || "a guest";
}

/** @param {{ status: string, ban?: { ends: number, reason: string } }} player */
function standing({ status, ban }) {
  if (!ban) return status;
  return `banned ${ban.ends > END_OF_DATES ? "for good" : `until ${moment(ban.ends)}`}: ${ban.reason}`;
}

/** @type {Record<string, (player: any) => import("./dom.js").Child>} */
const FACTS = {
  Name: names,
  Status: standing,
  Address: (player) => player.address,
  Agent: (player) => player.agent && serviceLink({ address: player.agent }),
  Created: (player) => player.logins && moment(player.created),
  Saved: (player) => player.logins && (player.saved ? moment(player.saved) : "never"),
};

export function playersPage() {
  const query = searchBox("query", "An id, or part of a name");
  const list = table("players", "Nobody.", (row) => row.id, [
    { title: "Player", cell: (row) => link(`player/${row.id}`, `${row.id}`) },
    { title: "Name", cell: names },
    { title: "Status", cell: standing },
    { title: "Address", cell: (row) => row.address },
  ]);
  const trouble = complaint();
  const look = latestOnly("players", (rows) => list.show(rows));
  const find = () => trouble.attempt(() => look({ query: query.value.trim() }));
  const form = element("form", {}, query, element("button", { id: "find" }, "Find"));
  form.onsubmit = (event) => {
    event.preventDefault();
    find();
  };
  find();
  const note = element("p", { className: "note" }, "Up to 50 are shown. An empty search lists those logged in here.");
  return [section("Players", form, note, trouble, list)];
}

/**
 * @param {AbortSignal} _signal
 * @param {string} key
 */
export function playerPage(_signal, key) {
  const player = Number(key);
  const [trouble, origin] = [complaint(), element("p", { className: "note" })];
  const outcome = element("p", { id: "outcome", role: "status" });
  const state = part(player, [], (is_live) =>
    write(origin, is_live ? "As its agent had it when it was looked at." : "As it was last saved."),
  );
  state.id = "player-state";
  const facts = Object.entries(FACTS).map(([title, read]) => ({
    read,
    term: element("dt", { hidden: true }, title),
    value: element("dd", { id: title.toLowerCase(), hidden: true }),
  }));

  /** @param {any} row */
  async function show(row) {
    for (const { read, term, value } of facts) {
      const fact = read(row) || "";
      term.hidden = value.hidden = !fact;
      if (typeof fact === "string") write(value, fact);
      else if (fact.textContent !== value.textContent) value.replaceChildren(fact);
    }
    await state.look();
  }

  const look = async () => show(await ask("player", { player }));
  const button = actions(trouble);
  /** @type {(command: string, title: string, deed: string, more?: () => object) => HTMLElement} */
  const action = (command, title, deed, more) =>
    button(command, title, async () => {
      write(outcome, "");
      const row = await order(command, { player, ...more?.() }).catch((error) => {
        // The page was probably behind, as when the player has left by itself.
        look().catch(() => {});
        throw error;
      });
      write(outcome, `${deed} at ${moment(Date.now())}.`);
      await show(row);
    });
  const reason = element("input", { id: "reason", placeholder: "Reason, shown to the player", ariaLabel: "Reason" });
  const lengths = Object.keys(BAN_LENGTHS).map((text) => element("option", {}, text));
  const length = element("select", { ariaLabel: "Length of the ban" }, ...lengths);
  const seconds = () => Object.values(BAN_LENGTHS)[length.selectedIndex];
  const controls = element(
    "p",
    {},
    reason,
    action("kick", "Kick", "Kicked", () => ({ reason: reason.value })),
    action("ban", "Ban", "Banned", () => ({ reason: reason.value, seconds: seconds() })),
    length,
    action("unban", "Lift the ban", "The ban was lifted"),
  );
  trouble.attempt(look);
  // The buttons come first, so that they do not move when a fact comes or goes.
  const list = element("dl", {}, ...facts.flatMap(({ term, value }) => [term, value]));
  return [
    section(`Player ${key}`, controls, outcome, trouble, list),
    section("State", button("look", "Look again", look), origin, state),
  ];
}
