// Describes a database's tables, in the same way for both engines.
#pragma once

#include "services/db/engine.h"

namespace skyloom::db::catalog {

using Names = std::vector<std::string>;

/// Each table comes after those that its foreign keys refer to.
Names tables(Engine& engine);
/// Leaves out generated columns.
Names columns(Engine& engine, const std::string& table);

/// The largest value in a column of integers, or 0.
std::int64_t max_value(Engine& engine, const std::string& table, const std::string& column);
/// The highest id that the table has generated, even for a deleted row; or 0.
std::int64_t last_id(Engine& engine, const std::string& table);
/// Makes the table generate only ids above `id`, and above those of its rows.
void count_from(Engine& engine, const std::string& table, std::int64_t id);

/// Finds `name`, in another case if need be, or returns null. SQLite keeps a bare name's case; PostgreSQL lowers it.
const std::string* find(const Names& names, const std::string& name);

}  // namespace skyloom::db::catalog
