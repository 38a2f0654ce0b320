#include "services/db/operations.h"

#include <algorithm>
#include <vector>

#include "framework/core/error.h"
#include "net/websocket_framer.h"

namespace skyloom::db {

namespace {

using Kind = PackedValue::Kind;

constexpr std::size_t max_result_size = std::size_t{64} << 20;
constexpr std::int64_t max_tokens_per_player = 32;
/// A token's time of use is kept this coarsely, so that most resumes wait for no disk.
constexpr std::int64_t token_use_step_ms = std::int64_t{60} * 60 * 1000;

struct PackCell {
    PackWriter& writer;

    void operator()(std::monostate /*null*/) const { writer.nil(); }
    void operator()(std::int64_t value) const { writer.integer(value); }
    void operator()(double value) const { writer.real(value); }
    void operator()(std::string_view text) const { writer.string(text); }
    void operator()(Blob blob) const { writer.string(blob.bytes); }
};

/// Makes each column a result.
RowReader as_results(Call& call) {
    return [&call](const Row& row) {
        for (const Cell& cell : row.cells) std::visit(PackCell{call.results}, cell);
    };
}

/// Writes a table by column name.
void pack_row(const Row& row, PackWriter& writer) {
    writer.begin_table();
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
        std::visit(PackCell{writer.string(row.names[column])}, row.cells[column]);
    }
    writer.end_table();
}

std::vector<Cell> read_parameters(PackReader& arguments) {
    std::vector<Cell> cells;
    while (!arguments.at_end()) {
        const PackedValue value = arguments.next();
        if (value.kind == Kind::nil) {
            cells.emplace_back();
        } else if (value.kind == Kind::integer || value.kind == Kind::boolean) {
            cells.emplace_back(value.integer);
        } else if (value.kind == Kind::real) {
            cells.emplace_back(value.real);
        } else if (value.kind == Kind::string) {
            const bool text =
                value.string.find('\0') == std::string_view::npos && net::websocket::is_utf8(value.string);
            cells.push_back(text ? Cell(value.string) : Cell(Blob{value.string}));
        } else {
            throw Error("parameter {} is not nil, a boolean, a number or a string", cells.size() + 1);
        }
    }
    return cells;
}

/// Calls `read_one` until it has taken a whole list off `arguments`, `width` values at a time.
void read_list(PackReader& arguments, std::int64_t width, const std::function<void()>& read_one) {
    for (std::int64_t left = arguments.next().integer; left > 0; left -= width) read_one();
    arguments.next();
}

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

/// () -> (). It fails if the database cannot be opened.
void open(Call& /*call*/) {}

/// (key) -> value?
void get(Call& call) {
    call.engine.run("SELECT value FROM skyloom_values WHERE key = ?", {Blob{call.arguments.string()}},
                    as_results(call));
}

/// (key, value?) -> ()
void set(Call& call) {
    const Blob key{call.arguments.string()};
    if (call.arguments.at_end()) {
        call.engine.run("DELETE FROM skyloom_values WHERE key = ?", {key});
        return;
    }
    call.engine.run(
        "INSERT INTO skyloom_values (key, value) VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET value = excluded.value",
        {key, Blob{call.arguments.string()}});
}

/// (sql, parameters...) -> rows
void query(Call& call) {
    const std::string_view sql = call.arguments.string();
    PackWriter rows;
    std::size_t count = 0;
    call.engine.execute(sql, read_parameters(call.arguments), [&](const Row& row) {
        pack_row(row, rows);
        if (rows.bytes().size() > max_result_size) {
            throw Error("the rows come to more than {} MiB (select fewer at a time)", max_result_size >> 20U);
        }
        ++count;
    });
    call.results.begin_table(count).raw(rows.bytes()).end_table();
}

/// (sql, parameters...) -> rows changed
void execute(Call& call) {
    const std::string_view sql = call.arguments.string();
    call.results.integer(call.engine.execute(sql, read_parameters(call.arguments), {}));
}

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

/// (player) -> 1?
void find_player(Call& call) {
    call.engine.run("SELECT 1 FROM skyloom_players WHERE id = ?", {call.arguments.integer()}, as_results(call));
}

/// (player) -> epoch, state?. From now on no earlier load can save.
void load_player(Call& call) {
    const std::int64_t player = call.arguments.integer();
    const std::int64_t changed = call.engine.run(
        "UPDATE skyloom_players SET epoch = epoch + 1, revision = 0 WHERE id = ? RETURNING epoch, state", {player},
        as_results(call));
    if (changed == 0) throw Error("there is no player {}", player);
}

/// (player, epoch, revision, state, {recipient, name, body, ...}, {letter consumed, ...}) -> whether the epoch holds.
/// A revision that is stored already does nothing, so a save whose outcome is unknown can be sent again.
void save_player(Call& call) {
    PackReader& arguments = call.arguments;
    const std::int64_t player = arguments.integer();
    const std::int64_t epoch = arguments.integer();
    const std::int64_t revision = arguments.integer();
    const std::int64_t changed = call.engine.run(
        "UPDATE skyloom_players SET state = ?, revision = ?, saved_at = ? WHERE id = ? AND epoch = ? AND revision < ?",
        {Blob{arguments.string()}, revision, call.now, player, epoch, revision});
    bool owner = changed > 0;
    if (owner) {
        read_list(arguments, 3, [&] {
            call.engine.run(
                "INSERT INTO skyloom_mail (recipient, name, body, sender, posted_at) VALUES (?, ?, ?, ?, ?)",
                {arguments.integer(), arguments.string(), Blob{arguments.string()}, player, call.now});
        });
        read_list(arguments, 1,
                  [&] { call.engine.run("DELETE FROM skyloom_mail WHERE id = ?", {arguments.integer()}); });
    } else {
        call.engine.run("SELECT 1 FROM skyloom_players WHERE id = ? AND epoch = ?", {player, epoch},
                        [&](const Row& /*row*/) { owner = true; });
    }
    call.results.boolean(owner);
}

/// (player, last letter seen) -> rows, whether there may be more
void read_mail(Call& call) {
    constexpr std::size_t most_letters = 100;
    constexpr std::size_t enough_bytes = std::size_t{1} << 20;
    PackWriter letters;
    std::size_t count = 0;
    bool more = false;
    call.engine.run(
        "SELECT id, sender, name, body FROM skyloom_mail WHERE recipient = ? AND id > ? ORDER BY id LIMIT ?",
        {call.arguments.integer(), call.arguments.integer(), std::int64_t{most_letters}}, [&](const Row& row) {
            if (more) return;
            pack_row(row, letters);
            more = ++count == most_letters || letters.bytes().size() > enough_bytes;
        });
    call.results.begin_table(count).raw(letters.bytes()).end_table().boolean(more);
}

constexpr auto operations = std::to_array<Operation>({
    {"save_player", true, save_player},
    {"load_player", true, load_player},
    {"find_player", false, find_player},
    {"read_mail", false, read_mail},
    {"get", false, get},
    {"set", true, set},
    {"query", true, query},
    {"execute", true, execute},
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
    {"open", false, open},
});

}  // namespace

const Operation& find_operation(std::string_view name) {
    for (const Operation& operation : operations) {
        if (operation.name == name) return operation;
    }
    throw Error(R"(the db service has no operation "{}" (use the module skyloom.db))", name);
}

}  // namespace skyloom::db
