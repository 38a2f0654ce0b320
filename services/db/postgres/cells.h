// Cells in the form that libpq sends and receives.
#pragma once

#include <libpq-fe.h>

#include <deque>
#include <string>

#include "services/db/engine.h"

namespace skyloom::db::postgres {

/// The type to declare for a parameter. It is 0 if the statement is to decide, as it does for a quoted literal.
Oid type_of(const Cell& cell);

/// The arrays for `PQsendQueryPrepared`, which may point into the cells. One thread.
struct Parameters {
    /// `types` are those that the statement has.
    Parameters(std::span<const Cell> cells, std::span<const Oid> types);

    std::vector<const char*> values;
    std::vector<int> sizes;
    std::vector<int> formats;
    std::deque<std::string> texts;
};

/// Reads the first row of a result that is in text form.
void read_row(const PGresult* result, const RowReader& read);

}  // namespace skyloom::db::postgres
