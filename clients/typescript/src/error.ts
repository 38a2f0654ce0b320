/** The codes of the library and of the server, except "banned", whose message is the game's. */
const BUILT_IN = [
  "not_sent",
  "timed_out",
  "outcome_unknown",
  "kicked",
  "revoked",
  "bad_request",
  "unknown_command",
  "not_logged_in",
  "not_in_room",
  "no_such_room",
  "room_full",
  "room_locked",
  "already_queued",
  "in_match",
  "name_taken",
  "already_linked",
  "bad_credentials",
  "bad_token",
  "rate_limited",
  "stale_request",
  "unavailable",
  "unconfirmed",
  "internal",
] as const;

/** A game adds its own with `agent.refuse`. */
export type ErrorCode = (typeof BUILT_IN)[number] | "banned" | (string & {});

/** Why a request failed or a login ended. */
export class SkyloomError extends Error {
  override readonly name = "SkyloomError";
  readonly code: ErrorCode;
  /** Whether the game wrote `message`. Skyloom's own messages are for developers, not for players. */
  readonly fromGame: boolean;

  constructor(code: ErrorCode, message: string, fromGame = !BUILT_IN.some((each) => each === code)) {
    super(message);
    this.code = code;
    this.fromGame = fromGame;
  }
}
