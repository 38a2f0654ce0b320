#pragma once

#include "services/db/engine.h"

namespace skyloom::db {

/// Creates our own tables, or brings them to the latest version. Throws if they are newer than that.
void update_schema(Engine& engine);

/// Throws unless the database has our tables, in a version that this program knows.
void check_schema(Engine& engine);

/// Throws if our tables are of an earlier version.
void expect_latest_schema(Engine& engine);

}  // namespace skyloom::db
