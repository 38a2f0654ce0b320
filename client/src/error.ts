/** The codes of the library and of the server. A game adds its own with `agent.refuse`. */
export type ErrorCode =
  | "not_sent"
  | "timed_out"
  | "outcome_unknown"
  | "kicked"
  | "revoked"
  | "banned"
  | "bad_request"
  | "unknown_command"
  | "not_in_room"
  | "no_such_room"
  | "room_full"
  | "room_locked"
  | "name_taken"
  | "already_linked"
  | "bad_credentials"
  | "bad_token"
  | "rate_limited"
  | "unavailable"
  | "unconfirmed"
  | "internal"
  | (string & {});

/** Why a request failed or a login ended. */
export class SkyloomError extends Error {
  override readonly name = "SkyloomError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string) {
    super(message);
    this.code = code;
  }
}
