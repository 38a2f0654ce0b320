#include "services/db/sqlite/bytes.h"

#include <set>

#include "services/db/sqlite/values.h"

namespace skyloom::db::sqlite {

using sql::Column;
using sql::Range;
using sql::Token;
using sql::Tokens;

namespace {

/// What `=`, `<>`, `IS` or `IN` compares with the name at `at`, if that is one token or a CAST.
std::vector<Range> compared_with(const Tokens& tokens, std::size_t at) {
    const auto is_sign = [&](std::size_t index) { return tokens[index].is_any({"=", "==", "<>", "!=", "IS"}); };
    const std::size_t next = at + (tokens[at + 1].is("NOT") ? 2 : 1);
    if (tokens[next].is("IN") && tokens[next + 1].is("(") && !tokens[next + 2].is_any({"SELECT", "VALUES", "WITH"})) {
        return tokens.list(next + 2);
    }
    if (is_sign(next)) {
        const std::size_t first = next + (tokens[next + 1].is("NOT") ? 2 : 1);
        return {{first, (tokens[first].is("CAST") ? tokens.closing(first + 1) : first) + 1}};
    }
    while (tokens[at - 1].is(".")) at -= 2;
    return is_sign(at - 1) ? std::vector<Range>{{at - 2, at - 1}} : std::vector<Range>();
}

bool is_argument(const Tokens& tokens, std::size_t at) {
    std::size_t open = at;
    while (tokens[open].depth >= tokens[at].depth) --open;
    const Token& before = tokens[open - 1];
    return tokens[open].is("(") && before.kind == Token::Kind::word && before.ends_value() &&
           !before.is_any({"COALESCE", "EXISTS", "HAVING", "IFNULL", "JOIN", "ON", "VALUES", "WHERE"});
}

void make_blob(Tokens& tokens, Range value) { tokens.wrap(value, "CAST(", " AS BLOB)"); }

void canonicalize(Tokens& tokens, Range value) {
    const auto [before, after] = fitting_call({"", "", Dialect::sqlite});
    tokens.wrap(value, before, after);
}

/// Applies if the name at `at` is the first argument of a function that would count characters.
void count_in_bytes(Tokens& tokens, std::size_t at) {
    const std::size_t first = tokens[at - 1].is(".") ? at - 2 : at;
    const Token& function = tokens[first - 2];
    if (!tokens[first - 1].is("(") || !tokens[at + 1].is_any({")", ","}) ||
        !function.is_any({"INSTR", "LENGTH", "SUBSTR", "SUBSTRING"})) {
        return;
    }
    make_blob(tokens, {first, at + 1});
    if (function.is("LENGTH")) return;
    if (function.is("INSTR")) return make_blob(tokens, tokens.list(first).back());
    const std::size_t last = tokens.closing(first - 1);
    canonicalize(tokens, {first - 2, last + 1});
    for (const Range value : compared_with(tokens, last)) {
        if (tokens[value.first].kind == Token::Kind::blob || tokens[value.first].is("CAST"))
            canonicalize(tokens, value);
    }
}

}  // namespace

void declare_bytes(Tokens& tokens) {
    const bool defines = tokens.verb() == "ALTER" || tokens[1].is("TABLE") || tokens[2].is("TABLE");
    std::set<std::string_view> declared;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        if (!tokens[at].is_any({"BLOB", "BYTEA"})) continue;
        const bool in_cast = tokens[at - 1].is("AS") && tokens[at + 1].is(")");
        const bool declares = defines && tokens[at - 1].is_name() && !tokens[at - 1].is("COLUMN") &&
                              tokens[at - 2].is_any({"(", ",", "ADD", "COLUMN"});
        if (declares) declared.insert(tokens[at - 1].name);
        if (tokens[at].is("BYTEA") && (in_cast || declares)) tokens.replace(at, "BLOB");
    }
    for (std::size_t at = 0; at < tokens.size(); ++at) {
        if (tokens[at].is_name() && tokens[at - 2].is("LENGTH") && declared.contains(tokens[at].name)) {
            count_in_bytes(tokens, at);
        }
    }
}

void canonicalize_blobs(Tokens& tokens) {
    for (std::size_t at = tokens.size(); at-- > 0;) {
        const std::size_t last = tokens[at].is("CAST") ? tokens.closing(at + 1) : at;
        if (last == at ? tokens[at].kind != Token::Kind::blob : !tokens[last - 1].is_any({"BLOB", "BYTEA"})) continue;
        const bool meets_result = tokens[at - 1].is_any({"=", "==", "<>", "!="}) && tokens[at - 2].is(")") &&
                                  !tokens[at - 3].is_any({"BLOB", "BYTEA"});
        if (!meets_result && !is_argument(tokens, at)) canonicalize(tokens, {at, last + 1});
    }
}

void treat_as_bytes(Tokens& tokens, const std::vector<Column>& read) {
    // From the end, so that a call within another's arguments is wrapped first.
    for (std::size_t at = tokens.size(); at-- > 0;) {
        if (!tokens[at].is_name()) continue;
        bool is_read = false, is_bytes = true, is_strict = true;
        for (const Column& column : read) {
            if (column.name != tokens[at].name) continue;
            is_read = true;
            is_bytes = is_bytes && column.kind == Column::Kind::bytes;
            is_strict = is_strict && column.strict;
        }
        if (!is_read || !is_bytes) continue;
        if (!is_strict) count_in_bytes(tokens, at);
        for (const Range value : is_strict ? compared_with(tokens, at) : std::vector<Range>()) {
            const Token::Kind kind = tokens[value.first].kind;
            if (value.size() == 1
                    ? kind == Token::Kind::parameter || kind == Token::Kind::string || kind == Token::Kind::blob
                    : tokens[value.first].is("CAST")) {
                make_blob(tokens, value);
            }
        }
    }
}

}  // namespace skyloom::db::sqlite
