// What SQLite's files need of the operating system, beyond what SQLite does itself.
#pragma once

#include <sys/stat.h>

#include <filesystem>

#include "net/descriptor.h"
#include "services/db/engine.h"

struct sqlite3;

namespace skyloom::db {

/// Opens a database's file, and locks other servers out until it is closed. SQLite uses another kind of lock, so its
/// shell and backups still work.
net::Descriptor lock_file(const std::string& path, bool create);

/// Whether any connection has that database's file open in WAL mode, or is in a transaction on it.
bool has_readers(int database);
/// Whether any connection uses that `-shm` file.
bool has_users(int index);

/// Returns a text that survives renames and writes, but differs for every copy of the file.
std::string identity_of(const std::string& path);

/// Protects the files of a connection that is open in WAL mode. One thread at a time.
/// A process loses SQLite's locks on a file when it closes any descriptor of it, as when a game copies it with
/// `io.open`. The next program would then assume that it is alone, and delete the log or clear its index. So this holds
/// the same locks as OFD locks, which belong to one descriptor.
class FileGuard {
public:
    /// Both must outlive the guard.
    FileGuard(int file, sqlite3* connection);
    FileGuard(const FileGuard&) = delete;
    FileGuard& operator=(const FileGuard&) = delete;
    ~FileGuard();

    /// Stamps a transaction that has changed rows. Throws if a file has been moved, deleted or overwritten: writes
    /// would succeed, but the next start would not find them.
    void before_commit(Engine& engine);

private:
    FileGuard(int file, sqlite3* connection, const std::filesystem::path& path);

    bool is_overwritten();
    /// 0 if the folder has no such file.
    ino_t inode_of(const std::string& name) const;

    int file_;
    sqlite3* connection_;
    net::Descriptor folder_;
    net::Descriptor index_;
    std::string database_name_;
    std::string log_name_;
    net::Descriptor log_file_;
    ino_t database_;
    ino_t log_;
    /// The database file's change time when the log was last found to match it.
    timespec checked_{};
    /// SQLite's count of changed rows, when the last transaction ended.
    std::int64_t changes_ = 0;
};

/// An extended attribute with the file's time and size when a server last closed it, which shows whether anything has
/// written to it since. Without extended attributes, the file always counts as changed. One thread.
class CloseMarker {
public:
    /// The marker must outlive the connection, and `file` must outlive the marker.
    CloseMarker(int file, std::string log_path) : file_(file), log_path_(std::move(log_path)) {}
    CloseMarker(const CloseMarker&) = delete;
    CloseMarker& operator=(const CloseMarker&) = delete;
    ~CloseMarker();

    bool is_unchanged() const;
    void write_on_close() { writes_ = true; }

private:
    /// Empty while the log holds anything.
    std::string fingerprint() const;

    int file_;
    std::string log_path_;
    bool writes_ = false;
};

}  // namespace skyloom::db
