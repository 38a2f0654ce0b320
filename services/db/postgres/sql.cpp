#include "services/db/postgres/sql.h"

#include <algorithm>
#include <array>

#include "services/db/sql/tokens.h"

namespace skyloom::db::postgres {

namespace {

using sql::Token;
using sql::Tokens;

constexpr auto transaction_verbs =
    std::to_array<std::string_view>({"ABORT", "BEGIN", "COMMIT", "END", "RELEASE", "ROLLBACK", "SAVEPOINT", "START"});
constexpr auto session_verbs =
    std::to_array<std::string_view>({"COPY", "DEALLOCATE", "DISCARD", "LISTEN", "PREPARE", "RESET", "SET"});

/// Returns "" if the type needs no translation.
std::string_view type_for(std::string_view sqlite_type) {
    if (sqlite_type == "INTEGER" || sqlite_type.ends_with("INT")) return "BIGINT";
    if (sqlite_type == "REAL" || sqlite_type == "DOUBLE") return "DOUBLE PRECISION";
    if (sqlite_type == "DATETIME") return "TIMESTAMP";
    return sqlite_type == "BLOB" ? "BYTEA" : "";
}

void translate_column(Tokens& tokens, sql::Range column) {
    if (column.size() < 2 || tokens[column.first].is_any({"CHECK", "CONSTRAINT", "FOREIGN", "PRIMARY", "UNIQUE"}))
        return;
    const Token& type = tokens[column.first + 1];
    if (!type_for(type.key).empty() && !tokens[column.first + 2].is("PRECISION")) {
        tokens.replace(column.first + 1, std::string(type_for(type.key)));
    }
    // Only casts of this column change: PostgreSQL reads escapes in a text that it casts to bytes.
    for (std::size_t at = 0; type.is("BLOB") && at < tokens.size(); ++at) {
        if (tokens[at].is("BLOB") && tokens[at - 1].is("AS") && tokens[at - 2].name == tokens[column.first].name) {
            tokens.replace(at, "BYTEA");
        }
    }
    for (std::size_t at = column.first + 2; at < column.end; ++at) {
        const Token& token = tokens[at];
        if (type.is_any({"BOOL", "BOOLEAN"}) && tokens[at - 1].is("DEFAULT") && token.kind == Token::Kind::number) {
            tokens.replace(at, sql::quote(token.source, '\''));
        }
        if (!token.is("AS") || token.depth != type.depth) continue;
        if (!tokens[at - 1].is("ALWAYS")) tokens.replace(at, "GENERATED ALWAYS AS");
        const std::size_t close = tokens.closing(at + 1);
        tokens.replace(close, ") STORED");
        if (tokens[close + 1].is_any({"STORED", "VIRTUAL"})) tokens.replace(close + 1, "");
    }
}

}  // namespace

Sql translate(std::string_view sql) {
    if (sql.find('\0') != std::string_view::npos) throw fault::zero_byte();
    Tokens tokens(sql, Dialect::postgresql);
    const std::string_view verb = tokens.verb();
    if (verb.empty()) throw fault::no_statement();
    if (std::ranges::count(transaction_verbs, verb) > 0) throw fault::ends_transaction();
    if (std::ranges::count(session_verbs, verb) > 0) throw fault::changes_connection(verb);
    std::size_t parameters = 0;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        if (tokens[at].kind == Token::Kind::parameter) tokens.replace(at, fmt::format(" ${} ", ++parameters));
        if (tokens[at].is("??")) tokens.replace(at, "?");
    }
    return {tokens.text(), parameters, tokens.is_dml()};
}

bool rounds_numbers(std::string_view sql) {
    const Tokens tokens(sql, Dialect::postgresql);
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        const bool is_call =
            tokens[at + 1].is("(") &&
            tokens[at].is_any({"AVG", "EXP", "EXTRACT", "LN", "LOG", "LOG10", "POW", "POWER", "SQRT", "STDDEV",
                               "STDDEV_POP", "STDDEV_SAMP", "VARIANCE", "VAR_POP", "VAR_SAMP"});
        if (is_call || tokens[at].is_any({"/", "^"})) return true;
    }
    return false;
}

std::string definition_from_sqlite(std::string_view sql) {
    Tokens tokens(sql, Dialect::sqlite);
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        const Token& token = tokens[at];
        if (token.is("AUTOINCREMENT")) tokens.replace(at, "");
        if (token.is("LIKE")) tokens.replace(at, "ILIKE");
        if (token.is("==")) tokens.replace(at, "=");
        if (token.is("IFNULL") && tokens[at + 1].is("(")) tokens.replace(at, "coalesce");
        if (token.kind == Token::Kind::blob)
            tokens.replace(at, fmt::format("decode({}, 'hex')", token.source.substr(1)));
        if (token.kind == Token::Kind::quoted_name && !token.source.starts_with('"')) {
            // A game's "Name" is stored as `Name`, and the game keeps using that capitalization.
            const std::string_view inner = token.source.substr(1, token.source.size() - 2);
            const bool keeps_case = token.source.starts_with('`') && inner.size() == token.name.size();
            tokens.replace(at, sql::quote(keeps_case ? inner : token.name));
        }
    }
    if (!tokens[1].is("TABLE")) return tokens.text();
    constexpr std::size_t open = 3;
    for (const sql::Range column : tokens.list(open + 1)) translate_column(tokens, column);
    // WITHOUT ROWID and STRICT.
    for (std::size_t at = tokens.closing(open) + 1; at < tokens.size(); ++at) tokens.replace(at, "");
    return tokens.text();
}

}  // namespace skyloom::db::postgres
