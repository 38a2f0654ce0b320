#include "services/db/catalog.h"

#include <strings.h>

#include <algorithm>
#include <set>

#include "services/db/sql/tokens.h"

namespace skyloom::db::catalog {

namespace {

using sql::quote;

Names parents(Engine& engine, const std::string& table) {
    if (engine.dialect() == Dialect::sqlite) {
        return engine.strings(R"(SELECT "table" FROM pragma_foreign_key_list(?))", {table});
    }
    return engine.strings(
        "SELECT relname FROM pg_constraint JOIN pg_class ON pg_class.oid = confrelid "
        "WHERE conrelid = to_regclass(?)",
        {quote(table)});
}

/// Empty if the column has none.
Names sequence_of(Engine& engine, const std::string& table, const std::string& column) {
    return engine.strings(
        "SELECT seqrelid::regclass::text FROM pg_sequence WHERE seqincrement > 0 AND "
        "(seqrelid = pg_get_serial_sequence(?, ?)::regclass OR format('nextval(%L::regclass)', seqrelid::regclass) IN "
        "(SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef JOIN pg_attribute ON (attrelid, attnum) = (adrelid, "
        "adnum) WHERE adrelid = to_regclass(?) AND attname = ?))",
        {quote(table), column, quote(table), column});
}

/// A sequence that has been restarted has not issued its value yet.
std::int64_t last_value(Engine& engine, const std::string& sequence) {
    return engine.integer("SELECT last_value - CAST(NOT is_called AS INTEGER) FROM " + sequence);
}

}  // namespace

Names tables(Engine& engine) {
    const Names all = engine.strings(
        engine.dialect() == Dialect::sqlite
            ? "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*' ORDER BY rowid"
            : "SELECT relname FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace WHERE "
              "nspname = current_schema() AND relkind IN ('r', 'p') AND NOT relispartition "
              "ORDER BY pg_class.oid");
    Names ordered;
    std::set<const std::string*> visited;
    const std::function<void(const std::string&)> add = [&](const std::string& name) {
        const std::string* table = find(all, name);
        if (table == nullptr || !visited.insert(table).second) return;
        for (const std::string& parent : parents(engine, *table)) add(parent);
        ordered.push_back(*table);
    };
    for (const std::string& table : all) add(table);
    return ordered;
}

Names columns(Engine& engine, const std::string& table) {
    if (engine.dialect() == Dialect::sqlite) return engine.strings("SELECT name FROM pragma_table_info(?)", {table});
    return engine.strings(
        "SELECT attname FROM pg_attribute WHERE attrelid = to_regclass(?) AND attnum > 0 "
        "AND NOT attisdropped AND attgenerated = '' ORDER BY attnum",
        {quote(table)});
}

std::int64_t max_value(Engine& engine, const std::string& table, const std::string& column) {
    return engine.integer(fmt::format("SELECT CAST(max({}) AS BIGINT) FROM {}", quote(column), quote(table)));
}

std::int64_t last_id(Engine& engine, const std::string& table) {
    if (engine.dialect() == Dialect::sqlite) {
        return engine.integer("SELECT seq FROM sqlite_sequence WHERE name = ?", {table});
    }
    std::int64_t last = 0;
    for (const std::string& column : columns(engine, table)) {
        for (const std::string& sequence : sequence_of(engine, table, column)) {
            last = std::max(last, last_value(engine, sequence));
        }
    }
    return last;
}

void count_from(Engine& engine, const std::string& table, std::int64_t id) {
    if (engine.dialect() == Dialect::sqlite) {
        if (id <= last_id(engine, table)) return;
        engine.run("DELETE FROM sqlite_sequence WHERE name = ?", {table});
        engine.run("INSERT INTO sqlite_sequence VALUES (?, ?)", {table, id});
        return;
    }
    for (const std::string& column : columns(engine, table)) {
        for (const std::string& sequence : sequence_of(engine, table, column)) {
            const std::int64_t last = std::max(id, max_value(engine, table, column));
            if (last > last_value(engine, sequence)) engine.run("SELECT setval(?, ?)", {sequence, last});
        }
    }
}

const std::string* find(const Names& names, const std::string& name) {
    auto found = std::find(names.begin(), names.end(), name);
    if (found == names.end()) {
        found = std::find_if(names.begin(), names.end(),
                             [&](const std::string& each) { return strcasecmp(each.c_str(), name.c_str()) == 0; });
    }
    return found == names.end() ? nullptr : &*found;
}

}  // namespace skyloom::db::catalog
