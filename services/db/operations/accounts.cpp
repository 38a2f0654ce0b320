// The gateway's operations: accounts, tokens and bans.

#include "services/db/operations/operations.h"
#include "services/db/restore_check.h"

namespace skyloom::db {

namespace {

constexpr std::int64_t max_tokens_per_player = 32;
/// A token's `used_at` is updated at most this often, so that most resumes need no disk write.
constexpr std::int64_t token_use_step_ms = std::int64_t{60} * 60 * 1000;

void insert_token(Call& call, Blob digest, std::int64_t player) {
    call.engine.run("INSERT INTO skyloom_tokens (digest, player, created_at, used_at) VALUES (?, ?, ?, ?)",
                    {digest, player, call.now, call.time.later()});
}

/// Reads the arguments (token digest, highest id seen?), creates a player, and appends its id to the results.
std::int64_t insert_player(Call& call) {
    constexpr std::string_view insert = "INSERT INTO skyloom_players (created_at) VALUES (?) RETURNING id";
    const Blob digest{call.arguments.string()};
    const std::int64_t known = call.arguments.at_end() ? 0 : call.arguments.integer();
    check_restore(call.engine);
    std::int64_t player = call.engine.integer(insert, {call.now});
    // The database has lost commits in a way that `check_restore` cannot see, as when a machine's snapshot is restored.
    if (player <= known) {
        call.engine.run("DELETE FROM skyloom_players WHERE id = ?", {player});
        advance_counters(call.engine, known);
        player = call.engine.integer(insert, {call.now});
    }
    insert_token(call, digest, player);
    call.results.integer(player);
    return player;
}

/// (token digest, highest id seen?) -> player
void add_guest(Call& call) { insert_player(call); }

/// (kind, name) -> player?, secret
void find_credential(Call& call) {
    call.engine.run("SELECT player, secret FROM skyloom_credentials WHERE kind = ? AND name = ?",
                    {call.arguments.string(), call.arguments.string()}, as_results(call));
}

/// (kind, name, secret, token digest, highest id seen?) -> player, or nothing if the name is taken
void add_account(Call& call) {
    const std::string_view kind = call.arguments.string();
    const std::string_view name = call.arguments.string();
    const std::string_view secret = call.arguments.string();
    if (call.engine.integer("SELECT 1 FROM skyloom_credentials WHERE kind = ? AND name = ?", {kind, name}) != 0) return;
    const std::int64_t player = insert_player(call);
    call.engine.run("INSERT INTO skyloom_credentials (kind, name, player, secret) VALUES (?, ?, ?, ?)",
                    {kind, name, player, secret});
}

/// (token digest, player) -> ()
void add_token(Call& call) {
    const Blob digest{call.arguments.string()};
    const std::int64_t player = call.arguments.integer();
    call.engine.run(
        "DELETE FROM skyloom_tokens WHERE player = ? AND digest NOT IN "
        "(SELECT digest FROM skyloom_tokens WHERE player = ? ORDER BY used_at DESC LIMIT ?)",
        {player, player, max_tokens_per_player - 1});
    insert_token(call, digest, player);
}

/// (token digest, lifetime of an unused token in milliseconds) -> player?
void use_token(Call& call) {
    const Blob digest{call.arguments.string()};
    const std::int64_t lifetime = call.arguments.integer();
    const std::int64_t expired = call.time.earlier() - lifetime;
    call.engine.run(
        "UPDATE skyloom_tokens SET used_at = ? WHERE digest = ? AND used_at < ? AND used_at > ?",
        {call.time.later(), digest, call.time.later() - std::min(token_use_step_ms, lifetime / 100), expired});
    call.engine.run("SELECT player FROM skyloom_tokens WHERE digest = ? AND used_at > ?", {digest, expired},
                    as_results(call));
}

/// (player, digest of a token to keep) -> ()
void revoke_tokens(Call& call) {
    call.engine.run("DELETE FROM skyloom_tokens WHERE player = ? AND digest <> ?",
                    {call.arguments.integer(), Blob{call.arguments.string()}});
}

/// (player, kind) -> name?, secret
void credential_of(Call& call) {
    call.engine.run("SELECT name, secret FROM skyloom_credentials WHERE player = ? AND kind = ?",
                    {call.arguments.integer(), call.arguments.string()}, as_results(call));
}

/// (player, kind, name, secret) -> whether it was added: not if the name is taken, or the player has one of that kind.
/// It fails for a player that the database has lost, since the name would stay taken forever.
void add_credential(Call& call) {
    const std::int64_t player = call.arguments.integer();
    const std::string_view kind = call.arguments.string();
    const std::string_view name = call.arguments.string();
    if (!has_player(call.engine, player)) throw Error("there is no player {}", player);
    const bool has_one =
        call.engine.integer("SELECT 1 FROM skyloom_credentials WHERE player = ? AND kind = ?", {player, kind}) != 0;
    constexpr std::string_view insert =
        "INSERT INTO skyloom_credentials (kind, name, player, secret) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING";
    call.results.boolean(!has_one && call.engine.run(insert, {kind, name, player, call.arguments.string()}) > 0);
}

/// (new secret, player, old secret, then the arguments of `revoke_tokens` unless the password stays the same)
/// -> whether the old secret was still current
void replace_secret(Call& call) {
    const bool changed =
        call.engine.run(
            "UPDATE skyloom_credentials SET secret = ? WHERE player = ? AND kind = 'password' AND secret = ?",
            {call.arguments.string(), call.arguments.integer(), call.arguments.string()}) > 0;
    if (changed && !call.arguments.at_end()) revoke_tokens(call);
    call.results.boolean(changed);
}

/// (milliseconds, reason, player) -> whether there is such a player.
void set_ban(Call& call) {
    const std::int64_t until = call.now + call.arguments.integer();
    call.results.boolean(call.engine.run("UPDATE skyloom_players SET banned_until = ?, ban_reason = ? WHERE id = ?",
                                         {until, call.arguments.string(), call.arguments.integer()}) > 0);
}

/// (player) -> whether there is such a player, whether it was banned
void lift_ban(Call& call) {
    const std::int64_t player = call.arguments.integer();
    const bool lifted =
        call.engine.run(
            "UPDATE skyloom_players SET banned_until = 0, ban_reason = '' WHERE id = ? AND banned_until > ?",
            {player, call.now}) > 0;
    call.results.boolean(has_player(call.engine, player));
    call.results.boolean(lifted);
}

/// (player) -> reason?
void find_ban(Call& call) {
    call.engine.run("SELECT ban_reason FROM skyloom_players WHERE id = ? AND banned_until > ?",
                    {call.arguments.integer(), call.now}, as_results(call));
}

/// (token digest) -> (). The token is kept if its player has no other way to log in.
void retire_token(Call& call) {
    call.engine.run(
        "DELETE FROM skyloom_tokens WHERE digest = ? AND "
        "EXISTS (SELECT 1 FROM skyloom_credentials WHERE player = skyloom_tokens.player)",
        {Blob{call.arguments.string()}});
}

}  // namespace

const std::initializer_list<Operation> account_operations{
    {"add_guest", true, add_guest},
    {"add_account", true, add_account},
    {"find_credential", false, find_credential},
    {"add_token", true, add_token},
    {"use_token", true, use_token},
    {"retire_token", true, retire_token},
    {"revoke_tokens", true, revoke_tokens},
    {"credential_of", false, credential_of},
    {"add_credential", true, add_credential},
    {"replace_secret", true, replace_secret},
    {"set_ban", true, set_ban},
    {"lift_ban", true, lift_ban},
    {"find_ban", false, find_ban},
};

}  // namespace skyloom::db
