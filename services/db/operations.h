#pragma once

#include "framework/core/packed.h"
#include "services/db/engine.h"

namespace skyloom::db {

/// One request, as its operation sees it.
struct Call {
    Engine& engine;
    PackReader arguments;
    PackWriter& results;
    /// In milliseconds since 1970.
    std::int64_t now;
};

/// Something that the db service can be asked for. It takes effect whole or, if it throws, not at all.
struct Operation {
    std::string_view name;
    bool writes;
    void (*run)(Call& call);
};

/// Throws if there is none of that name.
const Operation& find_operation(std::string_view name);

}  // namespace skyloom::db
