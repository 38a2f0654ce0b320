/** Keeps the token with which `resume` logs in. */
export interface TokenStore {
  load(): string | null | undefined;
  save(token: string): void;
}

/** Times are in milliseconds. */
export interface ClientOptions {
  /** How long a call or a login may take, waiting for a connection included. 30,000 by default. */
  timeout?: number;
  /** A connection that is silent this long gets a ping, and as long again to answer. 3,000 by default. */
  heartbeat?: number;
  /** The longest wait before the first try at reconnecting. It doubles with each failure. 250 by default. */
  backoff?: number;
  /** Where the doubling stops. 5,000 by default. */
  maxBackoff?: number;
  /** How many calls may be unanswered. 1,024 by default. */
  maxCalls?: number;
  /** The server's limit `message_bytes`. 262,144 by default. */
  maxMessageBytes?: number;
  /** The form in which rooms send their state. "binary" by default. */
  frames?: "binary" | "json";
  /** By default `localStorage` in a browser, and memory in Node. */
  tokens?: TokenStore;
}

export interface CallOptions {
  /** In place of the client's `timeout`. */
  timeout?: number;
  /** Runs before the call resolves, if the server's database is away and has not stored what the result tells of. */
  onUnconfirmed?(): void;
}

export type Settings = Required<Omit<ClientOptions, "tokens">>;

const DEFAULTS: Settings = {
  timeout: 30_000,
  heartbeat: 3000,
  backoff: 250,
  maxBackoff: 5000,
  maxCalls: 1024,
  maxMessageBytes: 256 * 1024,
  frames: "binary",
};

/** A timer that is set for longer fires at once. */
const LONGEST_TIMER = 2 ** 31 - 1;

export function checkNumber(name: string, value: unknown): number {
  if (typeof value === "number" && value > 0) return Math.min(value, LONGEST_TIMER);
  throw new TypeError(`the option "${name}" must be a number above 0, not ${String(value)}`);
}

export function toSettings({ tokens: _, frames = DEFAULTS.frames, ...given }: ClientOptions): Settings {
  if (frames !== "binary" && frames !== "json") {
    throw new TypeError(`the option "frames" must be "binary" or "json", not ${String(frames)}`);
  }
  const settings = { ...DEFAULTS, frames };
  for (const [name, value] of Object.entries(given)) {
    if (!(name in DEFAULTS)) {
      throw new TypeError(`there is no option "${name}"; there are: ${Object.keys(DEFAULTS).join(", ")}, tokens`);
    }
    if (value !== undefined) settings[name as keyof typeof given] = checkNumber(name, value);
  }
  return settings;
}

export function tokenInMemory(): TokenStore {
  let kept: string | undefined;
  return {
    load: () => kept,
    save(token) {
      kept = token;
    },
  };
}
