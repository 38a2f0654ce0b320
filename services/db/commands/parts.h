// What a game's schema is made of, in terms that both engines share.
#pragma once

#include "services/db/commands/catalog.h"

namespace skyloom::db::catalog {

struct Part {
    /// Such as "table", "unique index" or "CHECK".
    std::string kind;
    /// Empty if it belongs to none.
    std::string table;
    std::string name;
    /// If it has any, they stand for it, and its name does not.
    Names columns;
    /// What else its counterpart must agree on, such as a foreign key's table and actions.
    std::string detail;
    /// SQLite's statement that makes it; or a DEFAULT's expression.
    std::string sql;
    /// If not, it can serve as a counterpart, but needs none.
    bool is_needed = true;

    /// For the user.
    std::string label() const;
};

/// All but our own. Each comes after those that were made before it.
std::vector<Part> parts(Engine& engine);

/// The parts of `wanted` that have no counterpart among `present`, without those of a table that is missing itself.
std::vector<Part> missing(const std::vector<Part>& wanted, const std::vector<Part>& present);

}  // namespace skyloom::db::catalog
