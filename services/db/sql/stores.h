// Which expressions of a statement are stored in which columns.
#pragma once

#include <functional>

#include "services/db/sql/columns.h"
#include "services/db/sql/tokens.h"

namespace skyloom::db::sql {

struct Store {
    Range value;
    Column column;
};

/// Gives the columns of the table that these tokens name, in the order of an INSERT that lists none.
using ColumnsOf = std::function<std::vector<Column>(Range table)>;

/// The parameters that a statement stores as they are. One thread.
class StoredParameters {
public:
    /// False if the value is anything but one parameter.
    bool add(const Tokens& tokens, const Store& store);
    /// The parameters as they are to be sent, until the next call. Throws if a column would change one.
    std::span<const Cell> fit(std::span<const Cell> parameters);

private:
    struct Stored {
        std::size_t parameter;
        Column column;
        std::string room;
    };

    std::vector<Stored> stored_;
    std::vector<Cell> cells_;
};

/// Each value of an INSERT's VALUES or SELECT, and of a SET.
std::vector<Store> find_stores(const Tokens& tokens, const ColumnsOf& columns_of);

}  // namespace skyloom::db::sql
