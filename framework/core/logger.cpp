#include "framework/core/logger.h"

#include <fmt/chrono.h>
#include <unistd.h>

#include "framework/core/error.h"
#include "framework/core/node.h"

namespace skyloom {

namespace {

std::string time_stamp(WallTime time) {
    const auto hundredths = time.time_since_epoch() / Milliseconds(10) % 100;
    return fmt::format("{:%d/%m/%y %H:%M:%S}.{:02} ", fmt::localtime(std::chrono::system_clock::to_time_t(time)),
                       hundredths);
}

}  // namespace

Logger::Logger(std::string path) : path_(std::move(path)) {
    if (path_.empty()) return;
    file_.reset(std::fopen(path_.c_str(), "ae"));
    if (!file_) {
        throw Error(R"(cannot open the log file {}: {} (see the config key "logger"))", path_,
                    std::generic_category().message(errno));
    }
}

void Logger::start(Caller starter) {
    writer_ = node().executor().make_job_queue("log", 1);
    report_started(starter);
}

void Logger::receive(MessagePtr& message) {
    if (message->awaited) throw Error("the logger answers no requests");
    if (message->type == MessageType::system) writer_->post([this] { reopen(); });
    if (message->type == MessageType::response) is_gathering_ = false;
    if (message->type == MessageType::text) {
        const std::string stamp = path_.empty() ? "" : time_stamp(node().clock().wall_time());
        fmt::format_to(std::back_inserter(unwritten_), "{}[{}] {}\n", stamp, to_text(message->source),
                       message->bytes());
    }
    if (is_gathering_ || unwritten_.empty()) return;
    // A lone line goes out at once. Those close behind it share one write, and one waking of the writer.
    hand_over();
    is_gathering_ = true;
    set_timer(Milliseconds(5), 1);
}

void Logger::stop() {
    if (writer_) hand_over();
    writer_.reset();
}

void Logger::hand_over() {
    writer_->post([this, lines = std::exchange(unwritten_, {})] { write(lines); });
}

void Logger::write(const std::string& lines) {
    std::FILE* file = file_ ? file_.get() : stdout;
    // The stream's buffer may hold half a line from a service's `print`, so the log goes round it, under its lock.
    flockfile(file);
    for (std::string_view rest = lines; !rest.empty();) {
        const ssize_t size = ::write(fileno(file), rest.data(), rest.size());
        if (size < 0 && errno != EINTR) break;
        if (size > 0) rest.remove_prefix(static_cast<std::size_t>(size));
    }
    funlockfile(file);
}

void Logger::reopen() {
    // If the new file cannot be made, the old one is still the best place for the log.
    if (std::FILE* file = path_.empty() ? nullptr : std::fopen(path_.c_str(), "ae")) file_.reset(file);
}

}  // namespace skyloom
