// Rewrites a game's SQL so that SQLite treats a bytes column as bytes, whether it holds text or blobs (values.h).
#pragma once

#include "services/db/sql/columns.h"
#include "services/db/sql/tokens.h"

namespace skyloom::db::sqlite {

/// Replaces BYTEA, which SQLite would treat as numeric, and makes a new column's CHECK count bytes.
void declare_bytes(sql::Tokens& tokens);

/// Canonicalizes x'...' and CAST(... AS BLOB), unless they are a function's argument or compared with its result.
void canonicalize_blobs(sql::Tokens& tokens);

/// Makes functions count bytes in a bytes column, and casts to a blob whatever is compared with a strict one.
void treat_as_bytes(sql::Tokens& tokens, const std::vector<sql::Column>& read);

}  // namespace skyloom::db::sqlite
