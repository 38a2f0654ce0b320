#include <CLI/CLI.hpp>

#include "tools/skyloom/commands.h"
#include "tools/skyloom/control_client.h"
#include "tools/skyloom/db_commands.h"
#include "tools/skyloom/home.h"
#include "tools/skyloom/new_command.h"
#include "tools/skyloom/test_command.h"

namespace {

using skyloom::Invocation;

/// Adds a command, whose `body` runs if the command line names it.
CLI::App& add_command(CLI::App& parent, const std::string& name, const std::string& summary, Invocation& cli,
                      skyloom::CommandBody body) {
    return *parent.add_subcommand(name, summary)->callback([&cli, body = std::move(body)] { cli.body = body; });
}

/// Adds an option, or with a name like "FILE" a positional one, that goes to `Invocation::arguments[key]`.
CLI::Option* add_argument(CLI::App& command, const std::string& name, const std::string& key, const std::string& help,
                          Invocation& cli) {
    return command.add_option_function<std::string>(
        name, [&cli, key](const std::string& value) { cli.arguments[key] = value; }, help);
}

/// The same for a flag, whose value is "true".
CLI::Option* add_flag(CLI::App& command, const std::string& name, const std::string& key, const std::string& help,
                      Invocation& cli) {
    return command.add_flag_callback(
        name, [&cli, key] { cli.arguments[key] = "true"; }, help);
}

void add_overrides(CLI::App& command, const std::string& help, Invocation& cli) {
    command.add_option("--set", cli.overrides, help)->type_name("KEY=VALUE")->allow_extra_args(false);
}

/// `name` is "CONFIG", or "-c,--config" for a command that has positional arguments of its own.
void add_config(CLI::App& command, const std::string& name, Invocation& cli) {
    command.add_option(name, cli.config_file, "The game's config file")->type_name("FILE")->capture_default_str();
    add_overrides(command, "Give a config key this value, whatever the file says", cli);
}

void add_bots(CLI::App& app, Invocation& cli) {
    CLI::App& bots =
        add_command(app, "bots", "Drive a running game with scripted clients", cli,
                    skyloom::lua_command("skyloom.internal.testing.bots.command", skyloom::Needs::nothing));
    const auto add = [&](const std::string& key, const char* type, const char* help) {
        add_argument(bots, "--" + key, key, help, cli)->type_name(type);
    };
    add_argument(bots, "SCRIPT", "script", "A Lua file that returns what each bot does", cli)->required();
    add("url", "URL", "The gateway, or several with commas between (ws://127.0.0.1:8080)");
    add("count", "N", "How many bots (10)");
    add("ramp", "SECONDS", "The time over which they start (0)");
    add("duration", "SECONDS", "How long they play after that (10)");
    add("timeout", "SECONDS", "How long a bot waits for the server (10)");
    add("json", "FILE", "Write the figures there too. With -, print them in place of the table");
    add_overrides(bots, "A config key of the bots' node, such as thread or tls_ca", cli);
}

void add_db_commands(CLI::App& app, Invocation& cli) {
    CLI::App& db = *app.add_subcommand("db", "Back up, copy or look into a database")->require_subcommand(1);
    CLI::App& backup = add_command(db, "backup", "Back up a game, even as it runs", cli, skyloom::back_up_database);
    add_argument(backup, "FILE", "file", "A new file", cli)->required();
    CLI::App& copy = add_command(db, "copy", "Move a stopped game to another database", cli, skyloom::copy_database);
    add_argument(copy, "FROM", "from", "A SQLite file or a postgresql:// URL", cli)->required();
    add_argument(copy, "TO", "to", "The same; it must have no players", cli)->required();
    CLI::App& show = add_command(db, "show", "Print what is stored about a player", cli, skyloom::show_player);
    add_argument(show, "PLAYER", "player", "An id, or an account's name", cli)->required();
    for (CLI::App* command : {&backup, &show}) {
        add_config(*command, "-c,--config", cli);
        add_argument(*command, "--database", "database", "A SQLite file or a URL, in place of a config", cli);
    }
}

void add_test(CLI::App& app, Invocation& cli) {
    CLI::App& test = add_command(app, "test", "Run a game's tests", cli, skyloom::run_tests);
    test.add_option_function<std::vector<std::string>>(
        "PATH",
        [&cli](const std::vector<std::string>& paths) {
            for (const std::string& path : paths) cli.arguments["paths"] += path + '\n';
        },
        "Test files, or folders of *_test.lua files; by default, tests/ beside the config");
    test.preparse_callback([&cli](std::size_t /*words*/) { cli.config_file.clear(); });
    add_config(test, "-c,--config", cli);
    add_argument(test, "--filter", "filter", "Run only the cases whose names hold this", cli);
    add_argument(test, "--seed", "seed", "Fixes the order of events, math.random and pairs (1)", cli)
        ->type_name("N")
        ->check(CLI::Range(0, INT32_MAX).description(""));
    add_argument(test, "--repeat", "repeat", "Run each case with this many seeds, until it fails", cli)
        ->type_name("N")
        ->check(CLI::Range(1, INT32_MAX).description(""));
    add_argument(test, "--timeout", "timeout", "The real time that a case may take (60)", cli)
        ->type_name("SECONDS")
        ->check(CLI::Range(0.01, 1e6).description(""));
    add_flag(test, "-v,--verbose", "verbose", "Print the game's log", cli);
}

/// Adds a command that talks to a running node.
CLI::App& add_control(CLI::App& app, const std::string& name, const std::string& summary, Invocation& cli,
                      skyloom::CommandBody body) {
    CLI::App& command = add_command(app, name, summary, cli, std::move(body));
    add_argument(command, "--control", "control", "The node's control socket, in place of its config", cli)
        ->type_name("PATH");
    return command;
}

void add_control_commands(CLI::App& app, Invocation& cli) {
    CLI::App& reload = add_control(app, "reload", "Apply changed Lua files to a running game", cli,
                                   skyloom::control_command("reload"));
    add_config(reload, "CONFIG", cli);
    add_flag(reload, "--dry-run", "dry_run", "Report what would happen, and change nothing", cli);
    add_argument(reload, "--timeout", "timeout", "How long to wait for a busy service (10)", cli)->type_name("SECONDS");
    add_flag(reload, "--cluster", "cluster", "Reload each node of the cluster in turn, until one fails", cli);

    CLI::App& drain = add_control(app, "drain", "Let a node's matches end and its players move, and stop it", cli,
                                  skyloom::control_command("drain"));
    add_config(drain, "CONFIG", cli);
    add_argument(drain, "--timeout", "timeout", "How long matches may go on (300)", cli)->type_name("SECONDS");

    CLI::App& console = add_control(app, "console", "Open a Lua prompt in a live service", cli, skyloom::run_console);
    add_argument(console, "SERVICE", "service", "Its name or address. Without it, the services are listed", cli);
    add_config(console, "-c,--config", cli);
}

void add_commands(CLI::App& app, Invocation& cli) {
    CLI::App& make = add_command(app, "new", "Make a small game to start from", cli, skyloom::make_game);
    add_argument(make, "NAME", "name", "The folder to make", cli)->required();
    add_test(app, cli);

    CLI::App& run = add_command(app, "run", "Run a game", cli, skyloom::run_game);
    add_config(run, "CONFIG", cli);
    run.add_flag_callback(
        "--watch", [&cli] { cli.overrides.emplace_back("watch=true"); }, "Reload Lua files when they are saved");
    add_control_commands(app, cli);
    add_bots(app, cli);
    add_db_commands(app, cli);
}

}  // namespace

int main(int argc, char** argv) try {
    CLI::App app("Skyloom, a game server for Lua programs", "skyloom");
    app.set_version_flag("--version", "skyloom " SKYLOOM_VERSION);
    app.footer("`skyloom CONFIG` is short for `skyloom run CONFIG`. Each command has a --help of its own.");
    app.require_subcommand(1);
    Invocation cli{.home = skyloom::find_home()};
    add_commands(app, cli);

    std::vector<std::string> words(argv + 1, argv + argc);
    if (words.empty()) {
        std::fputs(app.help().c_str(), stderr);
        return 1;
    }
    const auto is_named = [&](const CLI::App* command) { return command->check_name(words.front()); };
    if (!words.front().starts_with('-') && app.get_subcommands(is_named).empty()) {
        if (words.front().find_first_of("./") == std::string::npos && !std::filesystem::exists(words.front())) {
            throw std::runtime_error('"' + words.front() + "\" is neither a command nor a config file (see --help)");
        }
        words.insert(words.begin(), "run");
    }
    try {
        app.parse(std::vector(words.rbegin(), words.rend()));
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : 1;
    }
    return cli.body(cli);
} catch (const std::exception& error) {
    std::fprintf(stderr, "skyloom: %s\n", error.what());
    return 1;
}
