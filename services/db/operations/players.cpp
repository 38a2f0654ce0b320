// The operations of mail and singletons, and the look-ups of agents.
#include <set>

#include "services/db/operations/operations.h"
#include "services/db/restore_check.h"

namespace skyloom::db {

namespace {

constexpr Milliseconds key_lifetime = std::chrono::days(30);

/// () -> (). It fails if the database cannot be opened.
void open(Call& /*call*/) {}

/// (player) -> 1?
void find_player(Call& call) {
    call.engine.run("SELECT 1 FROM skyloom_players WHERE id = ?", {call.arguments.integer()}, as_results(call));
}

/// (recipient, key, name, body) -> whether the key is new, or nothing if there is no such player
void post_letter(Call& call) {
    Engine& engine = call.engine;
    const std::int64_t recipient = call.arguments.integer();
    if (!has_player(engine, recipient)) return;
    engine.run("DELETE FROM skyloom_mail_keys WHERE recipient = ? AND posted_at < ?",
               {recipient, call.time.earlier() - key_lifetime.count()});
    const bool fresh = engine.run("INSERT INTO skyloom_mail_keys VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
                                  {recipient, Blob{call.arguments.string()}, call.time.later()}) > 0;
    if (fresh) {
        check_restore(engine);
        engine.run("INSERT INTO skyloom_mail (recipient, posted_at, name, body) VALUES (?, ?, ?, ?)",
                   {recipient, call.now, call.arguments.string(), Blob{call.arguments.string()}});
    }
    call.recipients.push_back(recipient);
    call.results.boolean(fresh);
}

/// (player, {letter to leave out, ...}) -> rows of those that are due, whether there may be more, and the seconds until
/// the next one is due, if any.
/// It cannot resume from the last id seen: with several nodes, a letter may become visible after one with a higher id.
void read_mail(Call& call) {
    constexpr std::size_t enough_bytes = std::size_t{1} << 20;
    const std::int64_t player = call.arguments.integer();
    std::set<std::int64_t> known;
    read_list(call.arguments, 1, [&] { known.insert(call.arguments.integer()); });
    // Each read skips the known letters, so it takes as many new ones. Otherwise failing letters cost quadratic time.
    const std::size_t most_letters = std::max<std::size_t>(100, known.size());

    // The due time and the id of each.
    std::set<std::pair<std::int64_t, std::int64_t>> wanted;
    std::optional<std::int64_t> next_due;
    call.engine.run(
        "SELECT * FROM (SELECT due_at, id FROM skyloom_mail WHERE recipient = ? AND due_at <= ? "
        "ORDER BY due_at, id LIMIT ?) AS due UNION ALL "
        "SELECT * FROM (SELECT due_at, id FROM skyloom_mail WHERE recipient = ? AND due_at > ? "
        "ORDER BY due_at, id LIMIT 1) AS later",
        {player, call.now, static_cast<std::int64_t>(known.size() + most_letters), player, call.now},
        [&](const Row& row) {
            if (row.integer(0) > call.now) {
                next_due = row.integer(0);
            } else if (!known.contains(row.integer(1))) {
                wanted.emplace(row.integer(0), row.integer(1));
            }
        });
    PackWriter letters;
    std::size_t count = 0;
    // One range of ids for each due time: neither engine ends a search of the index at a pair of columns.
    for (auto first = wanted.begin(); first != wanted.end() && letters.bytes().size() <= enough_bytes;) {
        const std::int64_t due_at = first->first;
        const auto end = wanted.lower_bound({due_at + 1, INT64_MIN});
        call.engine.run(
            "SELECT id, sender, meant_for, name, body FROM skyloom_mail "
            "WHERE recipient = ? AND due_at = ? AND id BETWEEN ? AND ? ORDER BY id",
            {player, due_at, first->second, std::prev(end)->second}, [&](const Row& row) {
                if (letters.bytes().size() > enough_bytes || !wanted.contains({due_at, row.integer(0)})) return;
                pack_row(row, letters);
                ++count;
            });
        first = end;
    }
    const bool more = count < wanted.size() || wanted.size() >= most_letters;
    call.results.begin_table(count).raw(letters.bytes()).end_table().boolean(more);
    if (next_due) call.results.real(static_cast<double>(*next_due - call.now) / 1000);
}

/// (letter, an operation's name and arguments) -> that operation's results, or nothing if the letter has been consumed
void consuming(Call& call) {
    if (call.engine.run("DELETE FROM skyloom_mail WHERE id = ?", {call.arguments.integer()}) == 0) return;
    find_operation(call.arguments.string()).run(call);
}

/// (singleton's name) -> the number that the epoch of its next start must exceed
void last_singleton_epoch(Call& call) {
    const std::int64_t least = check_restore(call.engine);
    call.results.integer(std::max(
        least, call.engine.integer("SELECT epoch FROM skyloom_singletons WHERE name = ?", {call.arguments.string()})));
}

}  // namespace

void post_letters(Engine& engine, std::span<const Letter> letters, std::int64_t now,
                  std::vector<std::int64_t>& recipients) {
    if (letters.empty()) return;
    check_restore(engine);
    std::vector<Cell> cells;
    for (const Letter& letter : letters) {
        cells.insert(cells.end(),
                     {letter.sender, now, letter.name, Blob{letter.body}, letter.due_at, letter.recipient.value_or(0),
                      std::int64_t{letter.recipient ? 1 : 0}, letter.recipient.value_or(0)});
    }
    const std::vector<std::int64_t> posted = engine.execute_each(
        "INSERT INTO skyloom_mail (sender, posted_at, name, body, due_at, recipient) "
        "SELECT ?, ?, ?, ?, ?, ? WHERE ? = 0 OR EXISTS (SELECT 1 FROM skyloom_players WHERE id = ?)",
        cells.size() / letters.size(), cells);
    for (std::size_t index = 0; index < posted.size(); ++index) {
        if (posted[index] > 0) continue;
        const Letter& letter = letters[index];
        engine.run(
            "INSERT INTO skyloom_mail (sender, posted_at, name, body, meant_for, recipient) VALUES (?, ?, ?, ?, ?, ?)",
            {letter.sender, now, letter.name, Blob{letter.body}, letter.recipient.value_or(0), letter.sender});
        recipients.push_back(letter.sender);
    }
}

const std::initializer_list<Operation> player_operations{
    {"find_player", false, find_player},
    {"post_letter", true, post_letter, Queue::game},
    {"read_mail", false, read_mail},
    {"consuming", true, consuming, Queue::game},
    {"last_singleton_epoch", true, last_singleton_epoch, Queue::game},
    {"open", false, open},
};

}  // namespace skyloom::db
