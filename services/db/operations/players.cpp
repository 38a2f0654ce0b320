// The operations of agents, singletons and the module skyloom.mail.
#include <array>
#include <set>

#include "services/db/operations/operations.h"
#include "services/db/restore_check.h"

namespace skyloom::db {

namespace {

constexpr Milliseconds key_lifetime = std::chrono::days(30);

/// Calls `read_one` until it has taken a whole list off `arguments`, `width` values at a time.
void read_list(PackReader& arguments, std::int64_t width, const std::function<void()>& read_one) {
    for (std::int64_t left = arguments.next().integer; left > 0; left -= width) read_one();
    arguments.next();
}

/// Each letter is five cells: sender, time, name, body and recipient. A letter to an unknown player goes back to its
/// sender. Returns those senders.
std::vector<std::int64_t> post_letters(Engine& engine, std::span<const Cell> letters) {
    constexpr std::size_t width = 5;
    if (!letters.empty()) check_restore(engine);
    const std::vector<std::int64_t> posted = engine.execute_each(
        "INSERT INTO skyloom_mail (sender, posted_at, name, body, recipient) "
        "SELECT ?, ?, ?, ?, id FROM skyloom_players WHERE id = ?",
        width, letters);
    std::vector<std::int64_t> senders;
    for (std::size_t index = 0; index < posted.size(); ++index) {
        if (posted[index] > 0) continue;
        const std::span<const Cell> letter = letters.subspan(index * width, width);
        engine.run(
            "INSERT INTO skyloom_mail (sender, posted_at, name, body, meant_for, recipient) VALUES (?, ?, ?, ?, ?, ?)",
            {letter[0], letter[1], letter[2], letter[3], letter[4], letter[0]});
        senders.push_back(std::get<std::int64_t>(letter[0]));
    }
    return senders;
}

/// () -> (). It fails if the database cannot be opened.
void open(Call& /*call*/) {}

/// (player) -> 1?
void find_player(Call& call) {
    call.engine.run("SELECT 1 FROM skyloom_players WHERE id = ?", {call.arguments.integer()}, as_results(call));
}

/// (player) -> epoch, state's version, state?. After this, earlier loads can no longer save.
void load_player(Call& call) {
    const std::int64_t player = call.arguments.integer();
    const std::int64_t least = check_restore(call.engine);
    const std::int64_t changed = call.engine.run(
        "UPDATE skyloom_players SET epoch = CASE WHEN epoch < ? THEN ? ELSE epoch END + 1, revision = 0 "
        "WHERE id = ? RETURNING epoch, state_version, state",
        {least, least, player}, as_results(call));
    if (changed == 0) throw Error("there is no player {}", player);
}

/// (player, epoch, revision, state's version, state, {recipient, name, body, ...}, {letter consumed, ...},
/// the last confirmed revision that posted or consumed mail?) -> whether this load still owns the player.
/// It does not if the database was restored to before that revision, or to before a letter that this save consumes: the
/// state would hold half of an exchange whose other half is gone.
/// Saving a stored revision again does nothing, so a save whose outcome is unknown can be retried.
void save_players(std::span<Call> calls) {
    struct Save {
        Call* call;
        std::int64_t player, epoch, revision, version;
        Blob state;
        std::int64_t newest_consumed = 0, needed_revision = 0;
    };
    std::vector<Save> saves;
    for (Call& call : calls) {
        PackReader& from = call.arguments;
        saves.push_back({&call, from.integer(), from.integer(), from.integer(), from.integer(), Blob{from.string()}});
        Save& save = saves.back();
        PackReader ahead = from;
        ahead.skip();
        read_list(ahead, 1, [&] { save.newest_consumed = std::max(save.newest_consumed, ahead.integer()); });
        if (!ahead.at_end()) save.needed_revision = ahead.next().integer;
    }
    // Nodes that lock rows in the same order do not deadlock.
    std::stable_sort(saves.begin(), saves.end(), [](const Save& a, const Save& b) { return a.player < b.player; });

    Engine& engine = calls.front().engine;
    const std::int64_t now = calls.front().now;
    std::string update =
        "UPDATE skyloom_players SET state = ?, state_version = ?, revision = ?, saved_at = ? "
        "WHERE id = ? AND epoch = ? AND revision < ? AND revision >= ?";
    // PostgreSQL sets the subquery up for each row, even if it does not run.
    const bool consumes = std::ranges::any_of(saves, [](const Save& save) { return save.newest_consumed != 0; });
    if (consumes) update += " AND (? = 0 OR EXISTS (SELECT 1 FROM skyloom_mail WHERE skyloom_mail.id = ?))";
    std::vector<Cell> cells;
    for (const Save& save : saves) {
        cells.insert(cells.end(), {save.state, save.version, save.revision, now, save.player, save.epoch, save.revision,
                                   save.needed_revision});
        if (consumes) cells.insert(cells.end(), 2, save.newest_consumed);
    }
    const std::vector<std::int64_t> changed = engine.execute_each(update, cells.size() / saves.size(), cells);

    std::vector<Cell> letters;
    std::vector<Cell> consumed;
    for (std::size_t index = 0; index < saves.size(); ++index) {
        const Save& save = saves[index];
        PackReader& from = save.call->arguments;
        const bool fresh = changed[index] > 0;
        read_list(from, 3, [&] {
            const std::int64_t recipient = save.call->recipients.emplace_back(from.integer());
            const std::array<Cell, 5> letter{save.player, now, from.string(), Blob{from.string()}, recipient};
            if (fresh) letters.insert(letters.end(), letter.begin(), letter.end());
        });
        if (fresh) read_list(from, 1, [&] { consumed.insert(consumed.end(), {from.integer(), save.player}); });
        save.call->results.boolean(fresh ||
                                   engine.integer("SELECT epoch FROM skyloom_players WHERE id = ? AND revision >= ?",
                                                  {save.player, save.revision}) == save.epoch);
    }
    for (const std::int64_t sender : post_letters(engine, letters)) calls.front().recipients.push_back(sender);
    engine.execute_each("DELETE FROM skyloom_mail WHERE id = ? AND recipient = ?", 2, consumed);
}

void save_player(Call& call) { save_players({&call, 1}); }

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

/// (player, {letter to leave out, ...}) -> rows, whether there may be more.
/// It cannot resume from the last id seen: with several nodes, a letter may become visible after one with a higher id.
void read_mail(Call& call) {
    constexpr std::size_t enough_bytes = std::size_t{1} << 20;
    const std::int64_t player = call.arguments.integer();
    std::set<std::int64_t> known;
    read_list(call.arguments, 1, [&] { known.insert(call.arguments.integer()); });
    // Each read skips the known letters, so it takes as many new ones. Otherwise failing letters cost quadratic time.
    const std::size_t most_letters = std::max<std::size_t>(100, known.size());

    std::set<std::int64_t> wanted;
    call.engine.run("SELECT id FROM skyloom_mail WHERE recipient = ? ORDER BY id LIMIT ?",
                    {player, static_cast<std::int64_t>(known.size() + most_letters)}, [&](const Row& row) {
                        if (!known.contains(row.integer(0))) wanted.insert(row.integer(0));
                    });
    PackWriter letters;
    std::size_t count = 0;
    if (!wanted.empty()) {
        call.engine.run(
            "SELECT id, sender, meant_for, name, body FROM skyloom_mail "
            "WHERE recipient = ? AND id BETWEEN ? AND ? ORDER BY id",
            {player, *wanted.begin(), *wanted.rbegin()}, [&](const Row& row) {
                if (letters.bytes().size() > enough_bytes || !wanted.contains(row.integer(0))) return;
                pack_row(row, letters);
                ++count;
            });
    }
    const bool more = count < wanted.size() || wanted.size() >= most_letters;
    call.results.begin_table(count).raw(letters.bytes()).end_table().boolean(more);
}

/// (singleton's name) -> the number that the epoch of its next start must exceed
void last_singleton_epoch(Call& call) {
    const std::int64_t least = check_restore(call.engine);
    call.results.integer(std::max(
        least, call.engine.integer("SELECT epoch FROM skyloom_singletons WHERE name = ?", {call.arguments.string()})));
}

}  // namespace

const std::initializer_list<Operation> player_operations{
    {"save_player", true, save_player, Queue::players, save_players},
    {"load_player", true, load_player},
    {"find_player", false, find_player},
    {"post_letter", true, post_letter, Queue::game},
    {"read_mail", false, read_mail},
    {"last_singleton_epoch", true, last_singleton_epoch, Queue::game},
    {"open", false, open},
};

}  // namespace skyloom::db
