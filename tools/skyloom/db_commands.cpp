#include "tools/skyloom/db_commands.h"

#include <cstdio>

#include "services/db/commands/commands.h"

namespace skyloom {

namespace {

db::Location database_of(const Invocation& cli) {
    const auto named = cli.arguments.find("database");
    if (named != cli.arguments.end()) return {named->second, std::filesystem::current_path()};
    return db::location_in(Settings(cli.read_config()));
}

}  // namespace

int back_up_database(const Invocation& cli) {
    const db::Location from = database_of(cli);
    const std::string& file = cli.arguments.at("file");
    db::back_up(from, file);
    fmt::print("backed up {} to {}\n", from.name(), file);
    return 0;
}

int copy_database(const Invocation& cli) {
    const db::Location from(cli.arguments.at("from"), std::filesystem::current_path());
    const db::Location to(cli.arguments.at("to"), std::filesystem::current_path());
    db::copy(from, to, [](std::string_view line) { fmt::print(stderr, "{}\n", line); });
    fmt::print("copied {} to {}\n", from.name(), to.name());
    return 0;
}

int show_player(const Invocation& cli) {
    fmt::print("{}", db::describe_player(database_of(cli), cli.arguments.at("player")));
    return 0;
}

}  // namespace skyloom
