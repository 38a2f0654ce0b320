// Lists and compares the tables, indexes and constraints of a game's schema, in terms that both engines share.
#pragma once

#include "services/db/catalog.h"

namespace skyloom::db::catalog {

struct Object {
    /// Such as "table", "unique index" or "CHECK".
    std::string kind;
    /// Empty if it belongs to none.
    std::string table;
    std::string name;
    /// If there are any, they identify the object in place of its name.
    Names columns;
    /// What else must match, such as a foreign key's table and actions.
    std::string detail;
    /// The statement that creates it on SQLite, or a DEFAULT's expression.
    std::string sql;
    /// If false, the object can match another, but need not exist in the target.
    bool is_needed = true;

    /// For error messages.
    std::string label() const;
};

/// Returns all but Skyloom's own objects, oldest first.
std::vector<Object> objects(Engine& engine);

/// Returns the objects of `wanted` that have no match in `present`, except those that belong to a missing table.
std::vector<Object> missing(const std::vector<Object>& wanted, const std::vector<Object>& present);

}  // namespace skyloom::db::catalog
