#pragma once

#include <memory>

#include "services/db/engine.h"

namespace skyloom::db {

/// In place of a path: a database that ends with its connection.
constexpr std::string_view sqlite_in_memory = ":memory:";
/// In memory too, but the same for all connections of the process. It lasts until the last of them closes.
constexpr std::string_view sqlite_in_shared_memory = "file:/skyloom?vfs=memdb";
constexpr bool is_memory_path(std::string_view path) {
    return path == sqlite_in_memory || path == sqlite_in_shared_memory;
}

/// A connection that writes locks other servers out. It waits half of `limit` for another program's lock.
std::unique_ptr<Engine> open_sqlite(const std::string& path, Access access, Milliseconds limit);

}  // namespace skyloom::db
