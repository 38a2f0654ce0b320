// Finds which expressions of a statement are stored in which columns.
#pragma once

#include "services/db/sql/columns.h"
#include "services/db/sql/tokens.h"

namespace skyloom::db::sql {

struct Assignment {
    Range value;
    Column column;
};

/// Returns the columns of the table that these tokens name, in the order of an INSERT that lists none.
using ColumnsOf = std::function<std::vector<Column>(Range table)>;

/// The parameters that a statement stores directly in a column. One thread.
class StoredParameters {
public:
    /// Returns false unless the value is a single parameter.
    bool add(const Tokens& tokens, const Assignment& assignment);
    /// Returns the parameters to send, valid until the next call. Throws if a column would change one.
    std::span<const Cell> fit(std::span<const Cell> parameters);

private:
    struct Stored {
        std::size_t parameter;
        Column column;
        std::string buffer;
    };

    std::vector<Stored> stored_;
    std::vector<Cell> cells_;
};

/// Finds each value of an INSERT's VALUES or SELECT, and of a SET.
std::vector<Assignment> find_assignments(const Tokens& tokens, const ColumnsOf& columns_of);

}  // namespace skyloom::db::sql
