#include "tools/skyloom/server.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <cstdio>

#include "framework/core/actor/names.h"
#include "framework/core/actor/node.h"
#include "framework/core/log/log_line.h"
#include "framework/core/log/logger.h"
#include "framework/core/scheduler/threaded_executor.h"
#include "services/features.h"
#include "services/operations/control/control_socket.h"
#include "tools/skyloom/boot.h"
#include "tools/skyloom/daemon.h"
#include "tools/skyloom/signals.h"

namespace skyloom {

namespace {

/// The log service of a node that runs a `lua_command`. It writes to standard error, and leaves out launches.
class CommandLog final : public Service {
public:
    void receive(MessagePtr& message) override {
        if (message->type != MessageType::text || message->bytes().starts_with("LAUNCH ")) return;
        std::fputs(fmt::format("{}\n", as_log_text(message->bytes())).c_str(), stderr);
    }
};

}  // namespace

int run_server(Config config, const std::filesystem::path& home, const std::filesystem::path& config_file) {
    std::optional<Daemon> daemon;
    if (const auto pid_file = config.values.find("daemon"); pid_file != config.values.end()) {
        daemon.emplace(pid_file->second);
    }
    // What `print` writes must not wait in a buffer, where a crash would lose it.
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    // Each client is a socket, and the soft limit on open files is usually only 1,024.
    if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }

    SystemClock clock;
    ThreadedExecutor executor;
    Node node(std::move(config), clock, executor);
    node.add_kind("logger", [&node](std::string_view path) {
        return std::make_unique<Logger>(std::string(path), node.settings());
    });
    node.add_kind("skyloom.stderr", [](std::string_view) { return std::make_unique<CommandLog>(); });
    const Features features(node, home, net::Network::Kind::system);
    const Signals signals(node);
    std::optional<ControlSocket> control;
    if (!config_file.empty()) control.emplace(node, config_file);
    node.launch(std::make_unique<Boot>([&daemon] {
                    if (daemon) daemon->report_started();
                }),
                "boot");
    const int status = node.wait();
    control.reset();
    if (!node.close()) {
        std::fflush(stdout);
        std::_Exit(status);
    }
    return status;
}

}  // namespace skyloom
