// Decides which values a column can store unchanged. The rules are the same for both engines.
#pragma once

#include <charconv>
#include <optional>

#include "services/db/engine.h"

namespace skyloom::db::sql {

struct Column {
    enum class Kind {
        boolean,
        integer,
        real,
        /// PostgreSQL's REAL.
        short_real,
        decimal,
        text,
        bytes,
        /// SQLite's column without a type.
        any,
        other,
    };

    Column(std::string_view column_name, std::string_view declared_type, Dialect its_dialect, bool is_strict = false);

    std::string name;
    /// In lower case.
    std::string type;
    Dialect dialect;
    Kind kind;
    /// SQLite only: bytes are always stored as a blob, because a STRICT table, a CHECK or our own SQL requires it.
    bool strict;
    /// For a decimal. 0 means no limit.
    int precision = 0;
    int scale = 0;

    /// SQLite only: whether it stores a string as text or as a blob, depending on the content.
    bool holds_both_forms() const { return kind == Kind::any || (kind == Kind::bytes && !strict); }
};

/// UTF-8 with no zero byte.
bool is_text(std::string_view bytes);
/// Returns the canonical form of a game's string: text if `is_text`, or else a blob.
Cell string_cell(std::string_view bytes);

template <typename Number>
std::optional<Number> parse(std::string_view text) {
    Number number{};
    if (text.starts_with('+')) text.remove_prefix(1);
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

/// Returns the integer or the float that keeps all the digits of `text`, if there is one.
std::optional<Cell> exact_number(std::string_view text);

/// Converts a parameter for its column. The result may point into `buffer`. Throws if the column would change it.
Cell fit(const Cell& value, const Column& column, std::string& buffer);
/// The same for a value that SQL has computed, which a column for fractions may round.
Cell fit_computed(const Cell& value, const Column& column, std::string& buffer);

}  // namespace skyloom::db::sql
