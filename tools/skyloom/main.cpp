#include <CLI/CLI.hpp>

#include "tools/skyloom/server.h"

int main(int argc, char** argv) try {
    CLI::App app("Skyloom, a game server for Lua programs", "skyloom");
    std::string config;
    app.add_option("CONFIG", config, "The config file, a Lua program that sets keys such as `start`")->required();
    app.set_version_flag("--version", "skyloom " SKYLOOM_VERSION);
    CLI11_PARSE(app, argc, argv);
    return skyloom::run_server(config, SKYLOOM_HOME);
} catch (const std::exception& error) {
    std::fprintf(stderr, "skyloom: %s\n", error.what());
    return 1;
}
