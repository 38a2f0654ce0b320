// What tables a database has, asked in the same way of both engines.
#pragma once

#include <string>
#include <vector>

#include "services/db/engine.h"

namespace skyloom::db::catalog {

using Names = std::vector<std::string>;

/// The first column of each row.
Names strings(Engine& engine, std::string_view sql, std::initializer_list<Cell> parameters = {});

/// Each comes after those that it refers to.
Names tables(Engine& engine);
/// Without those that the database computes.
Names columns(Engine& engine, const std::string& table);

/// The highest id that the table has given out, which may be that of a deleted row; or 0.
std::int64_t last_id(Engine& engine, const std::string& table);
/// Has the table give out only ids above `id`, and above those of its rows.
void count_from(Engine& engine, const std::string& table, std::int64_t id);

/// The one of `names` that means `name`, or null. SQLite keeps the case of a bare name, and PostgreSQL lowers it.
const std::string* find(const Names& names, const std::string& name);

}  // namespace skyloom::db::catalog
