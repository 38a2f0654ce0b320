#include "tools/skyloom/control_client.h"

#include <iostream>

#include "framework/core/actor/packed.h"
#include "framework/core/text/error.h"
#include "services/operations/control/control_socket.h"

namespace skyloom {

namespace {

using Arguments = std::map<std::string, std::string>;

struct Answer {
    bool is_good = false;
    std::string text;
    /// What the command gave besides, if that is a string.
    std::string detail;
};

Answer ask(const Invocation& typed, std::string_view command, const Arguments& arguments) {
    const auto socket = typed.arguments.find("control");
    const Config config =
        socket != typed.arguments.end() ? Config{.values = {{"control", socket->second}}} : typed.read_config();
    const net::Descriptor connection = connect_to_node(config, typed.config_file);
    PackWriter request;
    request.string(command).begin_table();
    for (const auto& [key, value] : arguments) request.string(key).string(value);
    send_whole(connection, request.end_table().bytes());
    const std::string reply = receive_whole(connection, Message::max_size).value_or("");
    if (reply.empty()) throw Error("the node gave no answer: it has ended, or the request is larger than 1 MiB");
    PackReader reader(reply);
    return {reader.next().integer != 0, std::string(reader.string()),
            std::string(reader.at_end() ? "" : reader.next().string)};
}

int show(const Answer& answer) {
    if (!answer.text.empty()) (answer.is_good ? std::cout : std::cerr) << answer.text << '\n' << std::flush;
    return answer.is_good ? 0 : 1;
}

}  // namespace

CommandBody control_command(std::string name) {
    return [name = std::move(name)](const Invocation& typed) { return show(ask(typed, name, typed.arguments)); };
}

int run_console(const Invocation& typed) {
    if (!typed.arguments.contains("service")) return show(ask(typed, "services", {}));
    const Answer found = ask(typed, "find", typed.arguments);
    if (!found.is_good) throw Error("{}", found.text);
    const bool is_terminal = isatty(STDIN_FILENO) != 0;
    int status = 0;
    std::string lua;
    Answer answer;
    for (std::string line;;) {
        if (is_terminal) std::cout << found.text << (lua.empty() ? "> " : ">> ") << std::flush;
        if (!std::getline(std::cin, line)) break;
        lua += line + '\n';
        answer = ask(typed, "evaluate", {{"service", found.detail}, {"lua", lua}});
        if (answer.detail == "unfinished") continue;
        lua.clear();
        status |= show(answer);
    }
    if (!is_terminal) return lua.empty() ? status : show(answer);
    std::cout << '\n';
    return 0;
}

}  // namespace skyloom
