// Cells in the form that libpq sends and receives.
#pragma once

#include <libpq-fe.h>

#include <deque>
#include <string>

#include "services/db/engine.h"

namespace skyloom::db::postgres {

/// The types to declare for parameters. One is 0 if the statement is to decide, as it does for a quoted literal.
std::vector<Oid> signature_of(std::span<const Cell> cells);

bool is_decimal(Oid oid);

/// The arrays for `PQsendQueryPrepared`, which may point into the cells. One thread.
struct Parameters {
    /// `types` are those that the statement has.
    Parameters(std::span<const Cell> cells, std::span<const Oid> types);

    std::vector<const char*> values;
    std::vector<int> sizes;
    std::vector<int> formats;
    std::deque<std::string> texts;
};

/// Reads the first row of a result that is in text form. A NUMERIC stays text unless a number has all its digits, or
/// it is one of the `rounded`. A BOOLEAN is 1 or 0 unless `with_flags`.
void read_row(const PGresult* result, const std::vector<bool>& rounded, bool with_flags, const RowReader& read);

}  // namespace skyloom::db::postgres
