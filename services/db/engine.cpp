#include "services/db/engine.h"

namespace skyloom::db {

std::int64_t Row::integer(std::size_t column) const {
    if (const auto* value = std::get_if<std::int64_t>(&cells[column])) return *value;
    throw Error("the column {} does not hold an integer", names[column]);
}

std::string_view Row::bytes(std::size_t column) const {
    if (const auto* text = std::get_if<std::string_view>(&cells[column])) return *text;
    if (const auto* blob = std::get_if<Blob>(&cells[column])) return blob->bytes;
    throw Error("the column {} does not hold a string", names[column]);
}

std::vector<std::int64_t> Engine::execute_each(std::string_view sql, std::size_t width,
                                               std::span<const Cell> parameters) {
    std::vector<std::int64_t> changed;
    for (std::size_t first = 0; first < parameters.size(); first += width) {
        changed.push_back(execute(sql, parameters.subspan(first, width), {}));
    }
    return changed;
}

std::int64_t Engine::integer(std::string_view sql, std::initializer_list<Cell> parameters) {
    std::int64_t value = 0;
    run(sql, parameters, [&](const Row& row) { value = row.is_null(0) ? 0 : row.integer(0); });
    return value;
}

std::vector<std::string> Engine::strings(std::string_view sql, std::initializer_list<Cell> parameters) {
    std::vector<std::string> found;
    run(sql, parameters, [&](const Row& row) { found.emplace_back(row.bytes(0)); });
    return found;
}

}  // namespace skyloom::db
