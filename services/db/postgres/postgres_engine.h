#pragma once

#include <memory>

#include "services/db/engine.h"

namespace skyloom::db {

/// The engine reconnects, if necessary, at the start of a transaction. Only with SKYLOOM_POSTGRESQL.
std::unique_ptr<Engine> open_postgres(const std::string& url, Access access, Milliseconds limit,
                                      SchemaChanges schema_changes);

}  // namespace skyloom::db
