#include "tools/skyloom/commands.h"

#include "framework/core/actor/packed.h"
#include "framework/core/text/error.h"
#include "framework/lua/loading/config_file.h"
#include "tools/skyloom/server.h"

namespace skyloom {

namespace {

Config with_overrides(Config config, const std::vector<std::string>& overrides) {
    for (const std::string& pair : overrides) {
        const std::size_t equals = pair.find('=');
        if (equals == 0 || equals == std::string::npos) throw Error(R"(--set takes KEY=VALUE, not "{}")", pair);
        config.values.insert_or_assign(pair.substr(0, equals), pair.substr(equals + 1));
    }
    return config;
}

}  // namespace

Config Invocation::read_config() const {
    Config config = with_overrides(lua::read_config(config_file, home), overrides);
    config.state.latency_ms = latency_ms;
    config.state.jitter_ms = jitter_ms;
    return config;
}

int run_game(const Invocation& cli) { return run_server(cli.read_config(), cli.home, cli.config_file); }

CommandBody lua_command(std::string name) {
    return [name = std::move(name)](const Invocation& cli) {
        Config config = with_overrides({}, cli.overrides);
        for (const char* key : {"admin", "daemon", "logger", "preload", "watch", "handler_timeout"})
            config.values.erase(key);
        PackWriter arguments;
        for (const auto& [key, value] : cli.arguments) arguments.string(key).string(value);
        config.state.command_arguments = arguments.bytes();
        config.values["bootstrap"] = "snlua skyloom.command " + name;
        config.values["logservice"] = "skyloom.stderr";
        return run_server(std::move(config), cli.home);
    };
}

}  // namespace skyloom
