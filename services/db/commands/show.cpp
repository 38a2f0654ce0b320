#include <fmt/chrono.h>

#include <algorithm>
#include <charconv>

#include "framework/core/text/utf8.h"
#include "services/db/commands/commands.h"
#include "services/db/schema.h"
#include "services/db/stored_state.h"
#include "services/wire/value.h"

namespace skyloom::db {

namespace {

using wire::Item;
using wire::Tag;
using wire::ValueReader;

/// Formats a Lua string literal, with terminal control characters escaped.
std::string in_quotes(std::string_view bytes) {
    const bool readable = is_utf8(bytes);
    std::string text = "\"";
    for (std::size_t at = 0; at < bytes.size(); ++at) {
        const auto byte = static_cast<unsigned char>(bytes[at]);
        if (byte == 0xC2 && readable && static_cast<unsigned char>(bytes[at + 1]) < 0xA0) {
            text += fmt::format("\\u{{{:x}}}", static_cast<unsigned char>(bytes[++at]));
        } else if (byte < ' ' || byte == 0x7F || (byte > 0x7F && !readable)) {
            text += fmt::format("\\x{:02x}", byte);
        } else {
            text.append(byte == '"' || byte == '\\' ? 1 : 0, '\\') += bytes[at];
        }
    }
    return text + '"';
}

bool is_word(std::string_view text) {
    const auto in_word = [](unsigned char byte) { return std::isalnum(byte) != 0 || byte == '_'; };
    return !text.empty() && text.front() > '9' && std::all_of(text.begin(), text.end(), in_word);
}

std::string literal(ValueReader& reader, const Item& item, const std::string& indent) {
    if (item.tag == Tag::string) return in_quotes(item.string);
    if (item.tag == Tag::integer) return std::to_string(item.integer);
    if (item.tag == Tag::real) return fmt::format("{:#}", item.real);
    if (!item.is_table()) return item.tag == Tag::yes ? "true" : item.tag == Tag::no ? "false" : "nil";
    const std::string inner = indent + "  ";
    std::vector<std::string> lines;
    for (Item next = reader.next(); next.tag != Tag::end; next = reader.next()) {
        std::string key;
        if (!item.is_list()) {
            key = is_word(next.string) ? std::string(next.string) : '[' + literal(reader, next, inner) + ']';
            key += " = ";
            next = reader.next();
        }
        lines.push_back(inner + key + literal(reader, next, inner) + ",\n");
    }
    if (!item.is_list()) std::sort(lines.begin(), lines.end());
    std::string text = "{\n";
    for (const std::string& line : lines) text += line;
    return lines.empty() ? "{}" : text + indent + '}';
}

std::string value_in(std::string_view bytes) {
    try {
        ValueReader reader(bytes);
        return literal(reader, reader.next(), "");
    } catch (const Error&) {
        return "damaged, with the bytes " + in_quotes(bytes);
    }
}

std::string state_in(const StoredState& stored) {
    try {
        const std::optional<std::string> state = stored.current();
        return state ? value_in(*state) : "none";
    } catch (const Error&) {
        const std::string changes = stored.chunks + stored.tail;
        return "damaged, with the bytes " + in_quotes(stored.whole.value_or("")) +
               (changes.empty() ? "" : " and the changes " + in_quotes(changes));
    }
}

std::string time_in(const Row& row, std::size_t column) {
    if (row.is_null(column)) return "never";
    return fmt::format("{:%F %T} UTC", fmt::gmtime(static_cast<std::time_t>(row.integer(column) / 1000)));
}

/// An id takes priority over an account whose name is digits.
std::int64_t find_player(Engine& engine, std::string_view player) {
    std::int64_t id = 0;
    if (std::from_chars(player.data(), player.data() + player.size(), id).ptr != player.data() + player.size()) id = 0;
    id = engine.integer("SELECT id FROM skyloom_players WHERE id = ?", {id});
    if (id != 0) return id;
    id = engine.integer("SELECT player FROM skyloom_credentials WHERE kind = 'password' AND name = ?", {player});
    if (id == 0) throw Error("no player has the id or the name {}", in_quotes(player));
    return id;
}

}  // namespace

std::string describe_player(const Location& from, std::string_view player) {
    const std::unique_ptr<Engine> engine = from.open({.writes = false}, unlimited);
    engine->control(Control::begin_isolated);
    expect_latest_schema(*engine);
    const std::int64_t id = find_player(*engine, player);
    std::string text = fmt::format("player: {}\n", id);
    engine->run("SELECT kind, name FROM skyloom_credentials WHERE player = ? ORDER BY kind", {id},
                [&](const Row& row) { text += fmt::format("login: {} {}\n", row.bytes(0), in_quotes(row.bytes(1))); });
    engine->run("SELECT banned_until, ban_reason FROM skyloom_players WHERE id = ? AND banned_until > ?",
                {id, std::int64_t{std::time(nullptr)} * 1000}, [&](const Row& row) {
                    text += fmt::format("banned: until {}, for {}\n", time_in(row, 0), in_quotes(row.bytes(1)));
                });
    engine->run(
        "SELECT created_at, saves.saved_at FROM skyloom_players "
        "LEFT JOIN skyloom_saves AS saves ON player = id WHERE id = ?",
        {id},
        [&](const Row& row) { text += fmt::format("created: {}\nsaved: {}\n", time_in(row, 0), time_in(row, 1)); });
    const StoredState stored(*engine, id);
    text += fmt::format("upgrades: {}\nstate: {}\n", stored.version, state_in(stored));
    engine->run(
        "SELECT id, name, sender, meant_for, posted_at, body, due_at FROM skyloom_mail WHERE recipient = ? "
        "ORDER BY due_at, id",
        {id}, [&](const Row& row) {
            const std::string origin = !row.is_null(3)  ? fmt::format("returned from {}", row.integer(3))
                                       : row.is_null(2) ? "from a service"
                                                        : fmt::format("from {}", row.integer(2));
            const std::string due = row.integer(6) == 0 ? "" : ", due at " + time_in(row, 6);
            text += fmt::format("letter {}: {} {} at {}{}: {}\n", row.integer(0), in_quotes(row.bytes(1)), origin,
                                time_in(row, 4), due, value_in(row.bytes(5)));
        });
    return text;
}

}  // namespace skyloom::db
