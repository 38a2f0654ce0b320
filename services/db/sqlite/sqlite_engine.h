#pragma once

#include <memory>

#include "services/db/engine.h"

namespace skyloom::db {

/// In place of a path: a database that ends with its connection.
constexpr std::string_view sqlite_in_memory = ":memory:";

/// A connection that writes locks other servers out. It waits half of `limit` for another program's lock.
std::unique_ptr<Engine> open_sqlite(const std::string& path, Access access, Milliseconds limit);

}  // namespace skyloom::db
