#include "tools/skyloom/daemon.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "framework/core/text/error.h"

namespace skyloom {

namespace {

[[noreturn]] void wait_for_start(pid_t child, int from_child) {
    // Some games never leave their start function, and that must not hold up the script that launched them.
    constexpr int timeout_ms = 5000;
    pollfd readable{.fd = from_child, .events = POLLIN};
    char started = 0;
    if (poll(&readable, 1, timeout_ms) == 0 || read(from_child, &started, 1) == 1) std::_Exit(0);
    int status = 0;
    waitpid(child, &status, 0);
    std::_Exit(WIFEXITED(status) ? WEXITSTATUS(status) : 1);
}

}  // namespace

Daemon::Daemon(std::string pid_file) : pid_file_(std::move(pid_file)) {
    const int file = open(pid_file_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644);
    if (file < 0) throw Error(R"(cannot open {}: {} (see the config key "daemon"))", pid_file_, describe_error(errno));
    if (flock(file, LOCK_EX | LOCK_NB) != 0) throw Error("a server is running already: its id is in {}", pid_file_);

    std::array<int, 2> ends{};
    const pid_t child = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0 ? fork() : -1;
    if (child < 0) throw Error("cannot start a background process: {}", describe_error(errno));
    close(ends[child > 0 ? 1 : 0]);
    if (child > 0) wait_for_start(child, ends[0]);

    to_parent_ = ends[1];
    setsid();
    if (ftruncate(file, 0) != 0 || dprintf(file, "%d\n", getpid()) < 0) {
        throw Error("cannot write {}: {}", pid_file_, describe_error(errno));
    }
}

Daemon::~Daemon() { unlink(pid_file_.c_str()); }

void Daemon::report_started() const {
    const int null_device = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(null_device, stream);
    close(null_device);
    send(to_parent_, "!", 1, MSG_NOSIGNAL);
}

}  // namespace skyloom
