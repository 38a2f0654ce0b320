#include "services/db/postgres/stored_values.h"

#include <algorithm>

namespace skyloom::db::postgres {

namespace {

constexpr std::size_t max_plans = 256;

bool holds_fractions(const sql::Column& column) {
    using enum sql::Column::Kind;
    return column.kind == real || column.kind == short_real || column.kind == decimal;
}

/// The cast from text to BIGINT fails on a fraction, where a cast from a number would round it.
void refuse_fraction(sql::Tokens& tokens, sql::Range value) {
    tokens.wrap(value, "CAST(CAST(trim_scale(CAST(CAST(", " AS TEXT) AS NUMERIC)) AS TEXT) AS BIGINT)");
}

}  // namespace

StoredValues::Checked StoredValues::check(std::string_view sql, std::span<const Cell> parameters) {
    auto found = plans_.find(sql);
    if (found == plans_.end()) {
        if (plans_.size() == max_plans) forget();
        found = plans_.emplace(sql, plan(sql)).first;
    }
    Plan& known = found->second;
    const bool has_floats =
        std::ranges::any_of(parameters, [](auto& cell) { return std::holds_alternative<double>(cell); });
    return {has_floats ? known.sql_for_floats : known.sql, known.stored.fit(parameters)};
}

void StoredValues::forget() {
    plans_.clear();
    tables_.clear();
}

StoredValues::Plan StoredValues::plan(std::string_view sql) {
    if (sql.find('\0') != std::string_view::npos) throw fault::zero_byte();
    sql::Tokens tokens(sql, Dialect::postgresql);
    std::vector<std::string> fractions;
    const std::vector<sql::Assignment> assignments = find_assignments(tokens, [&](sql::Range table) {
        std::string name;
        for (std::size_t at = table.first; at < table.end; ++at) name += tokens[at].source;
        const std::vector<sql::Column>& found = columns(name);
        for (const sql::Column& column : found) {
            if (holds_fractions(column)) fractions.push_back(column.name);
        }
        return found;
    });
    Plan made;
    std::vector<sql::Range> with_parameters;
    for (const sql::Assignment& assignment : assignments) {
        if (made.stored.add(tokens, assignment) || assignment.column.kind != sql::Column::Kind::integer) continue;
        bool has_fraction = false, has_parameter = false;
        for (std::size_t at = assignment.value.first; at < assignment.value.end; ++at) {
            const sql::Token& token = tokens[at];
            has_parameter = has_parameter || token.kind == sql::Token::Kind::parameter;
            has_fraction =
                has_fraction || (token.is_name() && std::ranges::count(fractions, token.name) > 0) ||
                (token.kind == sql::Token::Kind::number && token.source.find_first_of(".-") != std::string_view::npos);
        }
        if (has_fraction) refuse_fraction(tokens, assignment.value);
        if (has_parameter && !has_fraction) with_parameters.push_back(assignment.value);
    }
    made.sql = tokens.text();
    for (const sql::Range value : with_parameters) refuse_fraction(tokens, value);
    made.sql_for_floats = tokens.text();
    return made;
}

const std::vector<sql::Column>& StoredValues::columns(std::string_view table) {
    if (const auto found = tables_.find(table); found != tables_.end()) return found->second;
    std::vector<sql::Column> found;
    engine_.run(
        "SELECT attname, CASE WHEN typtype = 'd' THEN format_type(typbasetype, typtypmod) "
        "ELSE format_type(atttypid, atttypmod) END FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid "
        "WHERE attrelid = to_regclass(?) AND attnum > 0 AND NOT attisdropped ORDER BY attnum",
        {table}, [&](const Row& row) { found.emplace_back(row.bytes(0), row.bytes(1), Dialect::postgresql); });
    return tables_.emplace(table, std::move(found)).first->second;
}

}  // namespace skyloom::db::postgres
