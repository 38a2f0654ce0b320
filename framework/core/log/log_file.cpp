#include "framework/core/log/log_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <utility>

#include "framework/core/text/error.h"

namespace skyloom {

LogFile::LogFile(std::string path, Rotation rotation) : path_(std::move(path)), rotation_(rotation) {
    if (path_.empty()) return;
    file_.reset(std::fopen(path_.c_str(), "ae"));
    if (!file_) {
        throw Error(R"(cannot open the log file {}: {} (see the config key "logger"))", path_, describe_error(errno));
    }
}

bool LogFile::write(std::string_view lines) {
    if (file_ && rotation_.bytes > 0) rotate_before(lines.size());
    std::FILE* file = file_ ? file_.get() : stdout;
    // The stream's buffer may hold half a line from a service's `print`, so bypass the buffer but take its lock.
    flockfile(file);
    while (!lines.empty()) {
        const ssize_t size = ::write(fileno(file), lines.data(), lines.size());
        if (size < 0 && errno != EINTR) break;
        if (size > 0) lines.remove_prefix(static_cast<std::size_t>(size));
    }
    const int cause = errno;
    funlockfile(file);
    const bool was_failing = std::exchange(is_failing_, !lines.empty());
    if (file_ && is_failing_ && !was_failing) {
        const std::string note = fmt::format("skyloom: cannot write the log {}: {}\n", path_, describe_error(cause));
        std::fputs(note.c_str(), stderr);
    }
    return lines.empty();
}

void LogFile::reopen() {
    // If the new file cannot be made, the old one is still the best place for the log.
    if (std::FILE* file = path_.empty() ? nullptr : std::fopen(path_.c_str(), "ae")) file_.reset(file);
}

void LogFile::rotate_before(std::size_t more) {
    // The path may be a device, or a link such as /dev/stdout, which must stay where it is.
    struct stat status {};
    if (lstat(path_.c_str(), &status) != 0) return reopen();
    if (!S_ISREG(status.st_mode) || status.st_size == 0) return;
    if (status.st_size + static_cast<std::int64_t>(more) <= rotation_.bytes) return;
    const auto older = [this](std::int64_t age) { return age == 0 ? path_ : fmt::format("{}.{}", path_, age); };
    for (std::int64_t age = rotation_.files; age > 0; --age) std::rename(older(age - 1).c_str(), older(age).c_str());
    reopen();
}

}  // namespace skyloom
