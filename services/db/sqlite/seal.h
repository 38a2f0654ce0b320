#pragma once

#include <string>

namespace skyloom::db::sqlite {

/// Tells whether a database has been written since a server closed it, by an extended attribute that holds the file's
/// time and size of then. On a file system that has no such attributes it is never intact. One thread.
class Seal {
public:
    /// The database's `file` outlives it, and its connection does not.
    Seal(int file, std::string log_path) : file_(file), log_path_(std::move(log_path)) {}
    Seal(const Seal&) = delete;
    Seal& operator=(const Seal&) = delete;
    ~Seal();

    bool is_intact() const;
    void renew_at_end() { renews_ = true; }

private:
    /// Empty while the log holds anything.
    std::string imprint() const;

    int file_;
    std::string log_path_;
    bool renews_ = false;
};

}  // namespace skyloom::db::sqlite
