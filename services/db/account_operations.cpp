// What the gateway asks of the database.
#include <algorithm>
#include <array>

#include "services/db/operations.h"

namespace skyloom::db {

namespace {

constexpr std::int64_t max_tokens_per_player = 32;
/// A token's time of use is kept this coarsely, so that most resumes wait for no disk.
constexpr std::int64_t token_use_step_ms = std::int64_t{60} * 60 * 1000;

void insert_token(Call& call, Blob digest, std::int64_t player) {
    call.engine.run("INSERT INTO skyloom_tokens (digest, player, created_at, used_at) VALUES (?, ?, ?, ?)",
                    {digest, player, call.now, call.now});
}

/// Takes a token's digest off the arguments, and makes the new player a result.
std::int64_t insert_player(Call& call) {
    std::int64_t player = 0;
    call.engine.run("INSERT INTO skyloom_players (created_at) VALUES (?) RETURNING id", {call.now},
                    [&](const Row& row) { player = row.integer(0); });
    insert_token(call, Blob{call.arguments.string()}, player);
    call.results.integer(player);
    return player;
}

// Each comment gives an operation's arguments, and then its results.

/// (token digest) -> player
void add_guest(Call& call) { insert_player(call); }

/// (kind, name) -> player?, secret
void find_credential(Call& call) {
    call.engine.run("SELECT player, secret FROM skyloom_credentials WHERE kind = ? AND name = ?",
                    {call.arguments.string(), call.arguments.string()}, as_results(call));
}

/// (kind, name, secret, token digest) -> player, or nothing if the name is taken
void add_account(Call& call) {
    const std::string_view kind = call.arguments.string();
    const std::string_view name = call.arguments.string();
    const std::string_view secret = call.arguments.string();
    bool taken = false;
    call.engine.run("SELECT 1 FROM skyloom_credentials WHERE kind = ? AND name = ?", {kind, name},
                    [&](const Row& /*row*/) { taken = true; });
    if (taken) return;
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

/// (token digest, milliseconds for which an unused one lasts) -> player?
void use_token(Call& call) {
    const Blob digest{call.arguments.string()};
    const std::int64_t lifetime = call.arguments.integer();
    const std::int64_t expired = call.now - lifetime;
    call.engine.run("UPDATE skyloom_tokens SET used_at = ? WHERE digest = ? AND used_at < ? AND used_at > ?",
                    {call.now, digest, call.now - std::min(token_use_step_ms, lifetime / 100), expired});
    call.engine.run("SELECT player FROM skyloom_tokens WHERE digest = ? AND used_at > ?", {digest, expired},
                    as_results(call));
}

/// (player, digest of a token to spare) -> ()
void revoke_tokens(Call& call) {
    call.engine.run("DELETE FROM skyloom_tokens WHERE player = ? AND digest <> ?",
                    {call.arguments.integer(), Blob{call.arguments.string()}});
}

/// (player, kind) -> name?, secret
void credential_of(Call& call) {
    call.engine.run("SELECT name, secret FROM skyloom_credentials WHERE player = ? AND kind = ?",
                    {call.arguments.integer(), call.arguments.string()}, as_results(call));
}

/// (player, kind, name, secret) -> whether it was added: not if the name is taken, or the player has one of that kind
void add_credential(Call& call) {
    const std::int64_t player = call.arguments.integer();
    const std::string_view kind = call.arguments.string();
    const std::string_view name = call.arguments.string();
    bool has_one = false;
    call.engine.run("SELECT 1 FROM skyloom_credentials WHERE player = ? AND kind = ?", {player, kind},
                    [&](const Row& /*row*/) { has_one = true; });
    constexpr std::string_view insert =
        "INSERT INTO skyloom_credentials (kind, name, player, secret) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING";
    call.results.boolean(!has_one && call.engine.run(insert, {kind, name, player, call.arguments.string()}) > 0);
}

/// (new secret, player, old secret, then the arguments of `revoke_tokens`) -> whether the old secret still held
void change_password(Call& call) {
    const bool changed =
        call.engine.run(
            "UPDATE skyloom_credentials SET secret = ? WHERE player = ? AND kind = 'password' AND secret = ?",
            {call.arguments.string(), call.arguments.integer(), call.arguments.string()}) > 0;
    if (changed) revoke_tokens(call);
    call.results.boolean(changed);
}

/// (milliseconds, reason, player) -> whether there is such a player. A ban of 0 milliseconds lifts any other.
void set_ban(Call& call) {
    const std::int64_t length = call.arguments.integer();
    const std::int64_t until = length > 0 ? call.now + length : 0;
    call.results.boolean(call.engine.run("UPDATE skyloom_players SET banned_until = ?, ban_reason = ? WHERE id = ?",
                                         {until, call.arguments.string(), call.arguments.integer()}) > 0);
}

/// (player) -> reason?
void find_ban(Call& call) {
    call.engine.run("SELECT ban_reason FROM skyloom_players WHERE id = ? AND banned_until > ?",
                    {call.arguments.integer(), call.now}, as_results(call));
}

/// (token digest) -> (). A token stays if its player has no other way in.
void retire_token(Call& call) {
    call.engine.run(
        "DELETE FROM skyloom_tokens WHERE digest = ? AND "
        "EXISTS (SELECT 1 FROM skyloom_credentials WHERE player = skyloom_tokens.player)",
        {Blob{call.arguments.string()}});
}

constexpr auto account_table = std::to_array<Operation>({
    {"add_guest", true, add_guest},
    {"add_account", true, add_account},
    {"find_credential", false, find_credential},
    {"add_token", true, add_token},
    {"use_token", true, use_token},
    {"retire_token", true, retire_token},
    {"revoke_tokens", true, revoke_tokens},
    {"credential_of", false, credential_of},
    {"add_credential", true, add_credential},
    {"change_password", true, change_password},
    {"set_ban", true, set_ban},
    {"find_ban", false, find_ban},
});

}  // namespace

std::span<const Operation> account_operations() { return account_table; }

}  // namespace skyloom::db
