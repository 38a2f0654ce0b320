// Converts cells to and from libpq's formats.
#pragma once

#include <libpq-fe.h>

#include <deque>

#include "services/db/engine.h"

namespace skyloom::db::postgres {

/// Returns the types to declare for parameters. 0 lets the server infer the type, as for a quoted literal.
std::vector<Oid> signature_of(std::span<const Cell> cells);

bool is_decimal(Oid oid);

/// The arrays for `PQsendQueryPrepared`, which may point into the cells. One thread.
struct Parameters {
    /// `types` are those of the prepared statement.
    Parameters(std::span<const Cell> cells, std::span<const Oid> types);

    std::vector<const char*> values;
    std::vector<int> sizes;
    std::vector<int> formats;
    std::deque<std::string> texts;
};

/// Reads the first row of a result in text format. A NUMERIC stays text unless a number keeps all its digits, or its
/// column is marked in `rounded`. A BOOLEAN is 1 or 0 unless `with_flags` is set.
void read_row(const PGresult* result, const std::vector<bool>& rounded, bool with_flags, const RowReader& read);

}  // namespace skyloom::db::postgres
