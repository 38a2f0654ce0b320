#include "tools/skyloom/signals.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "framework/core/actor/node.h"
#include "framework/core/text/error.h"

namespace skyloom {

namespace {

// A handler passes its signal's number through this pipe. Blocking the signals for `sigwait` would be simpler, but the
// programs that a game starts with `os.execute` would inherit the block.
std::array<int, 2> signal_pipe{};

void forward_signal(int signal) {
    const int saved = errno;
    const auto byte = static_cast<char>(signal);
    [[maybe_unused]] const auto written = write(signal_pipe[1], &byte, 1);
    errno = saved;
}

void handle_signals(Node& node) {
    // A terminal and a wrapper script may both forward the same key press.
    constexpr std::chrono::seconds same_press(1);
    std::optional<Nanoseconds> stopping_since;
    char signal = 0;
    while (read(signal_pipe[0], &signal, 1) == 1 && signal != 0) {
        if (signal == SIGHUP) {
            node.post(node.logger(), Message::copy(MessageType::system, Address::none, 0));
        } else if (!stopping_since) {
            stopping_since = node.clock().now();
            node.log(Address::none, "shutting down");
            node.shut_down();
        } else if (signal == SIGINT && node.clock().now() - *stopping_since > same_press) {
            node.log(Address::none, "stopping at once: what was not saved yet is lost", LogLevel::warn);
            node.finish(1);
        }
    }
}

}  // namespace

Signals::Signals(Node& node) {
    if (pipe2(signal_pipe.data(), O_CLOEXEC) != 0) throw Error("cannot make a pipe: {}", describe_error(errno));
    for (const int signal : {SIGTERM, SIGINT, SIGHUP}) std::signal(signal, forward_signal);
    // The write fails instead, and a file at its size limit is then like a full disk.
    for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_IGN);
    thread_ = std::thread([&node] { handle_signals(node); });
}

Signals::~Signals() {
    forward_signal(0);
    thread_.join();
}

}  // namespace skyloom
