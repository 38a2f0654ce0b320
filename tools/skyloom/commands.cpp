#include "tools/skyloom/commands.h"

#include <cstdio>

#include "framework/core/actor/packed.h"
#include "framework/core/actor/service.h"
#include "framework/core/log/log_line.h"
#include "framework/core/text/error.h"
#include "framework/lua/loading/config_file.h"
#include "tools/skyloom/server.h"

namespace skyloom {

namespace {

class CommandLog final : public Service {
public:
    void receive(MessagePtr& message) override {
        if (message->type != MessageType::text || message->bytes().starts_with("LAUNCH ")) return;
        std::fputs(fmt::format("{}\n", as_log_text(message->bytes())).c_str(), stderr);
    }
};

Config overridden(Config config, const std::vector<std::string>& overrides) {
    for (const std::string& pair : overrides) {
        const std::size_t equals = pair.find('=');
        if (equals == 0 || equals == std::string::npos) throw Error(R"(--set takes KEY=VALUE, not "{}")", pair);
        config.values.insert_or_assign(pair.substr(0, equals), pair.substr(equals + 1));
    }
    return config;
}

}  // namespace

Config Invocation::read_config() const { return overridden(lua::read_config(config_file, home), overrides); }

int run_game(const Invocation& typed) { return run_server(typed.read_config(), typed.home, typed.config_file); }

CommandBody lua_command(std::string name, Needs needs) {
    return [name = std::move(name), needs](const Invocation& typed) {
        Config config = needs == Needs::config ? typed.read_config() : overridden({}, typed.overrides);
        for (const char* key : {"admin", "daemon", "logger", "preload", "watch", "handler_timeout"})
            config.values.erase(key);
        PackWriter arguments;
        for (const auto& [key, value] : typed.arguments) arguments.string(key).string(value);
        config.state.command_arguments = arguments.bytes();
        config.values["bootstrap"] = "snlua skyloom.command " + name;
        config.values["logservice"] = "skyloom.stderr";
        return run_server(std::move(config), typed.home);
    };
}

std::unique_ptr<Service> make_command_log() { return std::make_unique<CommandLog>(); }

}  // namespace skyloom
