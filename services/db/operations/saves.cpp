// The operations that load and save a player's state.
#include <fmt/format.h>

#include <array>

#include "services/db/operations/operations.h"
#include "services/db/restore_check.h"
#include "services/db/stored_state.h"

namespace skyloom::db {

namespace {

/// The arguments of `save_player`.
struct Save {
    explicit Save(Call& from);

    Call* call;
    std::int64_t player, epoch, revision, needed;
    Blob tail;
    Cell older, whole, defaults;
    std::int64_t version = 0;
    /// Packed lists, or empty.
    std::string_view posts, consumed;
    std::int64_t newest_consumed = 0;
    bool is_applied = false;
};

/// NULL for false.
Cell optional_blob(PackReader& arguments) {
    const PackedValue value = arguments.next();
    return value.kind == PackedValue::Kind::string ? Cell(Blob{value.string}) : Cell();
}

Save::Save(Call& from)
    : call(&from),
      player(from.arguments.integer()),
      epoch(from.arguments.integer()),
      revision(from.arguments.integer()),
      needed(from.arguments.integer()),
      tail{from.arguments.string()} {
    PackReader& arguments = from.arguments;
    if (arguments.at_end()) return;
    older = optional_blob(arguments);
    whole = optional_blob(arguments);
    version = arguments.next().integer;
    defaults = optional_blob(arguments);
    posts = arguments.skip();
    consumed = arguments.skip();
    PackReader ids(consumed);
    read_list(ids, 1, [&] { newest_consumed = std::max(newest_consumed, ids.integer()); });
}

bool has_only_tail(std::string_view arguments) {
    PackReader reader(arguments);
    for (int count = 0; count < 5 && !reader.at_end(); ++count) reader.skip();
    return reader.at_end();
}

void update_tail(Engine& engine, Save& save, std::int64_t now) {
    static const std::string update =
        "UPDATE skyloom_saves SET revision = ?, saved_at = ?, changes = ? "
        "WHERE player = ? AND epoch = ? AND revision < ? AND revision >= ?";
    static const std::string if_letter_exists = update + " AND EXISTS (SELECT 1 FROM skyloom_mail WHERE id = ?)";
    const std::array<Cell, 8> cells{save.revision, now,           save.tail,   save.player,
                                    save.epoch,    save.revision, save.needed, save.newest_consumed};
    save.is_applied = (save.newest_consumed != 0 ? engine.execute(if_letter_exists, cells, {})
                                                 : engine.execute(update, std::span(cells).first(7), {})) > 0;
}

/// The same as one statement for PostgreSQL. The saves are of different players, in order.
void update_tails(Engine& engine, std::span<Save> saves, std::int64_t now) {
    static const std::string update =
        "UPDATE skyloom_saves AS old SET revision = sent.revision, saved_at = ?, changes = substr(?::bytea, start, "
        "size) "
        "FROM (SELECT unnest(?::bigint[]) AS player, unnest(?::bigint[]) AS epoch, unnest(?::bigint[]) AS revision, "
        "unnest(?::bigint[]) AS needed, unnest(?::int[]) AS start, unnest(?::int[]) AS size{}) AS sent "
        "WHERE old.player = sent.player AND old.epoch = sent.epoch AND old.revision < sent.revision "
        "AND old.revision >= needed{}";
    static const std::string of_tails = fmt::format(fmt::runtime(update), "", "");
    static const std::string of_any = fmt::format(
        fmt::runtime(update), ", unnest(?::bigint[]) AS letter",
        " AND (letter = 0 OR letter = (SELECT id FROM skyloom_mail WHERE id = letter)) RETURNING old.player");
    std::array<std::string, 7> arrays;
    std::string tails;
    for (const Save& save : saves) {
        const std::array<std::int64_t, 7> row{save.player,           save.epoch,
                                              save.revision,         save.needed,
                                              std::ssize(tails) + 1, std::ssize(save.tail.bytes),
                                              save.newest_consumed};
        for (std::size_t column = 0; column < row.size(); ++column) {
            const fmt::format_int digits(row.at(column));
            std::string& array = arrays.at(column);
            (array += array.empty() ? '{' : ',').append(digits.data(), digits.size());
        }
        tails += save.tail.bytes;
    }
    std::vector<Cell> cells{now, Blob{tails}};
    for (std::string& array : arrays) cells.emplace_back(std::string_view(array += '}'));
    if (std::ranges::all_of(saves, [](const Save& save) { return save.posts.empty(); })) {
        // Nothing else depends on which of these it has applied, so `write_result` may look them up.
        const bool has_all =
            engine.execute(of_tails, std::span(cells).first(cells.size() - 1), {}) == std::ssize(saves);
        for (Save& save : saves) save.is_applied = has_all;
        return;
    }
    engine.execute(of_any, cells, [&](const Row& row) {
        std::ranges::lower_bound(saves, row.integer(0), {}, &Save::player)->is_applied = true;
    });
}

/// Stores what the saves hold beside their tails.
void store_the_rest(Engine& engine, std::span<const Save> saves, std::int64_t now) {
    std::vector<Cell> states, replaced, chunks, consumed;
    std::vector<Letter> letters;
    for (const Save& save : saves) {
        if (save.posts.empty()) continue;
        PackReader posts(save.posts);
        read_list(posts, 4, [&] {
            const PackedValue to = posts.next();
            const auto recipient = to.kind == PackedValue::Kind::integer ? std::optional(to.integer) : std::nullopt;
            const Letter letter{save.player, recipient, posts.string(), posts.string(), posts.integer()};
            if (recipient) save.call->recipients.push_back(*recipient);
            if (save.is_applied) letters.push_back(letter);
        });
        if (!save.is_applied) continue;
        if (std::holds_alternative<Blob>(save.whole)) {
            states.insert(states.end(), {save.whole, save.version, save.defaults, save.player});
            replaced.emplace_back(save.player);
        }
        if (std::holds_alternative<Blob>(save.older)) {
            chunks.insert(chunks.end(), {save.player, save.epoch, save.revision, save.older});
        }
        PackReader ids(save.consumed);
        read_list(ids, 1, [&] { consumed.insert(consumed.end(), {ids.integer(), save.player}); });
    }
    engine.execute_each("UPDATE skyloom_players SET state = ?, state_version = ?, defaults = ? WHERE id = ?", 4,
                        states);
    engine.execute_each("DELETE FROM skyloom_changes WHERE player = ?", 1, replaced);
    engine.execute_each("INSERT INTO skyloom_changes VALUES (?, ?, ?, ?)", 4, chunks);
    post_letters(engine, letters, now, saves.front().call->recipients);
    engine.execute_each("DELETE FROM skyloom_mail WHERE id = ? AND recipient = ?", 2, consumed);
}

void write_result(Engine& engine, const Save& save) {
    std::optional<std::int64_t> stored;
    if (!save.is_applied) {
        engine.run("SELECT revision FROM skyloom_saves WHERE player = ? AND epoch = ?", {save.player, save.epoch},
                   [&](const Row& row) { stored = row.integer(0); });
    }
    save.call->results.boolean(save.is_applied || stored >= save.revision);
    if (stored && *stored < save.needed) save.call->results.integer(*stored);
}

/// The saves are of different players, in order.
void store_saves(std::span<Save> saves) {
    Engine& engine = saves.front().call->engine;
    const std::int64_t now = saves.front().call->now;
    if (engine.dialect() == Dialect::postgresql && saves.size() > 1) {
        update_tails(engine, saves, now);
    } else {
        for (Save& save : saves) update_tail(engine, save, now);
    }
    store_the_rest(engine, saves, now);
    for (const Save& save : saves) write_result(engine, save);
}

/// (player, epoch, revision, the least revision that it builds on, tail, and then all or none of: a chunk or false, a
/// whole state or false, its version, its defaults, {recipient or false, name, body, due time or 0, ...},
/// {letter consumed, ...})
/// -> whether it is stored; if not, and the database lacks the revision that it builds on, the one that it has.
/// A save is also rejected if the database was set back to before a letter that it consumes: the state would hold half
/// of an exchange whose other half is gone. Saving a stored revision again does nothing, so a save whose outcome is
/// unknown can be retried.
void save_players(std::span<Call> calls) {
    std::vector<Save> saves(calls.begin(), calls.end());
    // Nodes that lock rows in the same order do not deadlock.
    std::ranges::stable_sort(saves, {}, &Save::player);
    for (auto first = saves.begin(); first != saves.end();) {
        auto end = std::ranges::adjacent_find(first, saves.end(), {}, &Save::player);
        if (end != saves.end()) ++end;
        store_saves({first, end});
        first = end;
    }
}

void save_player(Call& call) { save_players({&call, 1}); }

/// (player) -> epoch, state's version, state?, defaults?, tail, the size of the chunks.
/// After this, earlier loads can no longer save.
void load_player(Call& call) {
    const std::int64_t player = call.arguments.integer();
    const std::int64_t least = check_restore(call.engine);
    const std::int64_t epoch = call.engine.integer(
        "INSERT INTO skyloom_saves AS old (player, epoch, revision, changes) VALUES (?, ?, 0, ?) ON CONFLICT (player) "
        "DO UPDATE SET revision = 0, "
        "epoch = CASE WHEN old.epoch < excluded.epoch THEN excluded.epoch ELSE old.epoch + 1 END RETURNING epoch",
        {player, least + 1, Blob{}});
    const StoredState stored(call.engine, player);
    call.results.integer(epoch).integer(stored.version);
    append_optional(call.results, stored.current());
    append_optional(call.results, stored.defaults);
    call.results.string(stored.tail).integer(std::ssize(stored.chunks));
}

/// (player) -> the size of the folded state, unless there was nothing to do
void fold_player(Call& call) {
    if (const std::int64_t size = fold_state(call.engine, call.arguments.integer())) call.results.integer(size);
}

/// (player) -> state?
void stored_state(Call& call) {
    append_optional(call.results, StoredState(call.engine, call.arguments.integer()).current());
}

}  // namespace

bool apply_save(Call& call) {
    Save save(call);
    store_saves({&save, 1});
    return save.is_applied;
}

const std::initializer_list<Operation> save_operations{
    {.name = "save_player",
     .writes = true,
     .run = save_player,
     .run_all = save_players,
     .needs_no_transaction = has_only_tail,
     .is_retried = true},
    {"load_player", true, load_player},
    {.name = "fold_player", .writes = true, .run = fold_player, .queue = Queue::background, .is_retried = true},
    {"stored_state", false, stored_state, Queue::reports},
};

}  // namespace skyloom::db
