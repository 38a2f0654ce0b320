#pragma once

#include "services/db/engine.h"

namespace skyloom::db {

/// In place of a path: a database that ends with its connection.
constexpr std::string_view sqlite_in_memory = ":memory:";

/// Creates the file if need be, and keeps other servers off it.
std::unique_ptr<Engine> open_sqlite(const std::string& path);

}  // namespace skyloom::db
