// The operations of the module skyloom.db.

#include "services/db/operations/operations.h"
#include "services/db/sql/columns.h"

namespace skyloom::db {

namespace {

constexpr std::size_t max_result_size = std::size_t{64} << 20;
/// `db.set` takes no longer key, and PostgreSQL's index might not.
constexpr std::size_t max_key_size = 1024;

std::vector<Cell> read_parameters(PackReader& arguments) {
    std::vector<Cell> cells;
    while (!arguments.at_end()) {
        const PackedValue value = arguments.next();
        if (value.kind == PackedValue::Kind::nil) {
            cells.emplace_back();
        } else if (value.kind == PackedValue::Kind::boolean) {
            cells.emplace_back(Flag{value.integer != 0});
        } else if (value.kind == PackedValue::Kind::integer) {
            cells.emplace_back(value.integer);
        } else if (value.kind == PackedValue::Kind::real) {
            cells.emplace_back(value.real);
        } else if (value.kind == PackedValue::Kind::string) {
            cells.push_back(sql::string_cell(value.string));
        } else {
            throw Error("parameter {} is not nil, a boolean, a number or a string", cells.size() + 1);
        }
    }
    return cells;
}

/// (key) -> value?
void get(Call& call) {
    call.engine.run("SELECT value FROM skyloom_values WHERE key = ?", {Blob{call.arguments.string()}},
                    as_results(call));
}

/// SQLite runs one transaction at a time, so only PostgreSQL needs a lock.
void lock_and_get(Call& call) {
    if (call.engine.dialect() == Dialect::sqlite) return get(call);
    const std::string_view key = call.arguments.string();
    if (key.size() > max_key_size) return;
    // The insert locks the row that is there, or fails if that is newer than the snapshot. If there is none, other
    // inserts wait for this one's transaction, even after it has deleted the row again.
    bool is_absent = false;
    bool is_in_snapshot = false;
    call.engine.run(
        "WITH added AS (INSERT INTO skyloom_values VALUES (?, '') ON CONFLICT (key) DO UPDATE SET value = '' "
        "WHERE false RETURNING 1) SELECT count(*), (SELECT value FROM skyloom_values WHERE key = ?) FROM added",
        {Blob{key}, Blob{key}}, [&](const Row& row) {
            is_absent = row.integer(0) > 0;
            is_in_snapshot = !row.is_null(1);
            if (is_in_snapshot) call.results.string(row.bytes(1));
        });
    if (is_absent && is_in_snapshot) throw Conflict("a conflict with another transaction, which has deleted the key");
    if (is_absent) delete_value(call.engine, key);
}

/// (key, value?) -> ()
void set(Call& call) {
    const std::string_view key = call.arguments.string();
    call.arguments.at_end() ? delete_value(call.engine, key) : store_value(call.engine, key, call.arguments.string());
}

/// (sql, parameters...) -> rows
void query(Call& call) {
    const std::string_view sql = call.arguments.string();
    PackWriter rows;
    std::size_t count = 0;
    call.engine.execute_game_sql(sql, read_parameters(call.arguments), [&](const Row& row) {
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
    call.results.integer(call.engine.execute_game_sql(sql, read_parameters(call.arguments), {}));
}

/// (name) -> the number of the last one applied
void last_migration(Call& call) {
    call.results.integer(
        call.engine.integer("SELECT max(number) FROM skyloom_migrations WHERE name = ?", {call.arguments.string()}));
}

/// (name, number) -> whether this transaction must apply the step. Waits while another node is applying it.
void claim_migration(Call& call) {
    call.results.boolean(call.engine.run("INSERT INTO skyloom_migrations VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
                                         {call.arguments.string(), call.arguments.integer(), call.now}) > 0);
}

/// (singleton's name, its epoch, an operation's name and arguments) -> that operation's results. The row's lock makes
/// a successor's claim wait until this has committed. Only for PostgreSQL.
void fenced(Call& call) {
    const std::string_view singleton = call.arguments.string();
    const std::int64_t epoch = call.arguments.integer();
    if (call.engine.integer("SELECT epoch FROM skyloom_singletons WHERE name = ? FOR SHARE", {singleton}) > epoch) {
        throw Error(R"(the singleton "{}" has started elsewhere since)", singleton);
    }
    find_operation(call.arguments.string()).run(call);
}

}  // namespace

void store_value(Engine& engine, std::string_view key, std::string_view value) {
    engine.run(
        "INSERT INTO skyloom_values (key, value) VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET value = excluded.value",
        {Blob{key}, Blob{value}});
}

void delete_value(Engine& engine, std::string_view key) {
    engine.run("DELETE FROM skyloom_values WHERE key = ?", {Blob{key}});
}

const Operation locking_get{"get", false, lock_and_get, Queue::game};

const std::initializer_list<Operation> game_operations{
    {"get", false, get, Queue::game},
    {"set", true, set, Queue::game},
    {"query", true, query, Queue::game},
    {"execute", true, execute, Queue::game},
    {"last_migration", false, last_migration, Queue::game},
    {"claim_migration", true, claim_migration, Queue::game},
    {"fenced", true, fenced, Queue::game},
};

}  // namespace skyloom::db
