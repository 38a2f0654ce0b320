#pragma once

#include <string>

namespace skyloom::db::postgres {

/// Runs `pg_dump` to write the database to `file`, in its custom format. Only with SKYLOOM_POSTGRESQL.
void dump(const std::string& url, const std::string& file);

}  // namespace skyloom::db::postgres
