// Rewrites a game's SQL so that SQLite takes a column of bytes for bytes, whichever form its values have (values.h).
#pragma once

#include <vector>

#include "services/db/sql/columns.h"
#include "services/db/sql/tokens.h"

namespace skyloom::db::sqlite {

/// Replaces BYTEA, which SQLite would take for a kind of number, and has a new column's CHECK count its bytes.
void declare_bytes(sql::Tokens& tokens);

/// For x'...' and CAST(... AS BLOB), but not where a function counts their bytes or its result is compared with them.
void give_blobs_one_form(sql::Tokens& tokens);

/// Has functions count the bytes of a column of bytes, and makes a blob of what is compared with a strict one.
void treat_as_bytes(sql::Tokens& tokens, const std::vector<sql::Column>& read);

}  // namespace skyloom::db::sqlite
