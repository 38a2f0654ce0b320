#include "tools/skyloom/db_commands.h"

#include <cstdio>

#include "services/db/commands/commands.h"

namespace skyloom {

namespace {

db::Location database_of(const Invocation& typed) {
    const auto named = typed.arguments.find("database");
    if (named != typed.arguments.end()) return {named->second, std::filesystem::current_path()};
    return db::location_in(Settings(typed.read_config()));
}

}  // namespace

int back_up_database(const Invocation& typed) {
    const db::Location from = database_of(typed);
    const std::string& file = typed.arguments.at("file");
    db::back_up(from, file);
    fmt::print("backed up {} to {}\n", from.name(), file);
    return 0;
}

int copy_database(const Invocation& typed) {
    const db::Location from(typed.arguments.at("from"), std::filesystem::current_path());
    const db::Location to(typed.arguments.at("to"), std::filesystem::current_path());
    db::copy(from, to, [](std::string_view line) { fmt::print(stderr, "{}\n", line); });
    fmt::print("copied {} to {}\n", from.name(), to.name());
    return 0;
}

int show_player(const Invocation& typed) {
    fmt::print("{}", db::describe_player(database_of(typed), typed.arguments.at("player")));
    return 0;
}

}  // namespace skyloom
