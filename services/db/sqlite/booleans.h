#pragma once

#include <deque>
#include <set>

#include "services/db/sql/tokens.h"

namespace skyloom::db::sqlite {

/// Whether a result is a boolean: always, never, or when a parameter is one.
struct Truth {
    bool always = false;
    int parameter = -1;
};

/// Infers which results of a statement are booleans, since SQLite has only 1 and 0. One thread.
class Booleans {
public:
    /// `columns` are the BOOLEAN ones that the statement reads.
    explicit Booleans(std::set<std::string> columns) : columns_(std::move(columns)) {}

    /// Add the statement, and then each view that it uses.
    void add(std::string sql);
    /// Takes a result's name, which is its expression unless it has an alias.
    Truth of_name(const std::string& name);

private:
    struct Item {
        std::string name;
        const sql::Tokens* tokens;
        sql::Range value;
        bool is_being_read = false;
    };

    Truth of_expression(const sql::Tokens& tokens, sql::Range range);
    Truth of_any(const sql::Tokens& tokens, const std::vector<sql::Range>& ranges);

    std::set<std::string> columns_;
    std::deque<std::string> sources_;
    std::deque<sql::Tokens> tokens_;
    /// The outermost come first.
    std::vector<Item> items_;
    /// Bounds the work on names that refer to each other.
    int steps_ = 0;
};

}  // namespace skyloom::db::sqlite
