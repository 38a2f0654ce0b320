#include "services/db/operations/operations.h"

namespace skyloom::db {

namespace {

struct PackCell {
    PackWriter& writer;

    void operator()(std::monostate /*null*/) const { writer.nil(); }
    void operator()(std::int64_t value) const { writer.integer(value); }
    void operator()(Flag flag) const { writer.boolean(flag.value); }
    void operator()(double value) const { writer.real(value); }
    void operator()(std::string_view text) const { writer.string(text); }
    void operator()(Blob blob) const { writer.string(blob.bytes); }
};

}  // namespace

bool has_player(Engine& engine, std::int64_t player) {
    return engine.integer("SELECT 1 FROM skyloom_players WHERE id = ?", {player}) != 0;
}

void read_list(PackReader& arguments, std::int64_t width, const std::function<void()>& read_one) {
    for (std::int64_t left = arguments.next().integer; left > 0; left -= width) read_one();
    arguments.next();
}

void append_optional(PackWriter& results, const std::optional<std::string>& bytes) {
    bytes ? results.string(*bytes) : results.nil();
}

RowReader as_results(Call& call) {
    return [&call](const Row& row) {
        for (const Cell& cell : row.cells) std::visit(PackCell{call.results}, cell);
    };
}

void pack_row(const Row& row, PackWriter& writer) {
    writer.begin_table();
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
        std::visit(PackCell{writer.string(row.names[column])}, row.cells[column]);
    }
    writer.end_table();
}

const Operation& find_operation(std::string_view name) {
    for (const auto& group :
         {save_operations, player_operations, game_operations, account_operations, report_operations}) {
        for (const Operation& operation : group) {
            if (operation.name == name) return operation;
        }
    }
    throw Error(R"(the db service has no operation "{}" (use the module skyloom.db))", name);
}

}  // namespace skyloom::db
