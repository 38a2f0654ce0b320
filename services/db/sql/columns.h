// Which values a column gives back as they were stored. The rules are the same for both engines.
#pragma once

#include <optional>
#include <string>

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
    /// On SQLite: bytes are a blob in it even if they are text, as a STRICT table, a CHECK or our own SQL demands.
    bool strict;
    /// Of a decimal, or 0 for no limit.
    int precision = 0;
    int scale = 0;

    /// On SQLite: it takes any string, and holds those that are text as text.
    bool holds_both_forms() const { return kind == Kind::any || (kind == Kind::bytes && !strict); }
};

/// UTF-8 with no zero byte.
bool is_text(std::string_view bytes);
/// The one form that a string of a game has: text if it can be, or else a blob.
Cell string_cell(std::string_view bytes);

/// The integer or the float that has all the digits of `text`, if there is one.
std::optional<Cell> exact_number(std::string_view text);

/// The parameter as it is to be sent, which may point into `room`. Throws if the column would change it.
Cell fit(const Cell& value, const Column& column, std::string& room);
/// The same for a value that SQL has computed, which a column for fractions may round.
Cell fit_computed(const Cell& value, const Column& column, std::string& room);

}  // namespace skyloom::db::sql
