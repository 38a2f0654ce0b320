#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

namespace skyloom {

/// Where the log's bytes go: the standard output, or a file that is rotated by its size. One thread at a time.
class LogFile {
public:
    struct Rotation {
        /// 0 for a file that grows without end.
        std::int64_t bytes = 0;
        /// How many older files are kept, as PATH.1, the newest, and so on.
        std::int64_t files = 0;
    };

    /// An empty path means the standard output. Throws if the file cannot be opened.
    LogFile(std::string path, Rotation rotation);

    /// False if not all was written. The first of a run of failures is reported on the standard error stream. It may
    /// block. A file is rotated only between calls.
    bool write(std::string_view lines);
    /// For when another program has moved the file.
    void reopen();

private:
    void rotate_before(std::size_t more);

    std::string path_;
    Rotation rotation_;
    bool is_failing_ = false;
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
};

}  // namespace skyloom
