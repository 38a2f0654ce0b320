// What SQLite's files need of the operating system, beyond what SQLite does itself.
#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <string>

#include "net/descriptor.h"
#include "services/db/engine.h"

struct sqlite3;

namespace skyloom::db {

/// Opens a database's file, and keeps other servers off it until it is closed. SQLite's own locks are of another kind,
/// so its shell and backups still get in.
net::Descriptor claim_file(const std::string& path, bool create);

/// Whether any connection has that database's file open in WAL mode, or is in a transaction on it.
bool has_readers(int database);
/// Whether any connection uses that `-shm` file.
bool has_users(int index);

/// It stays when the file is renamed or written, and no copy has the same.
std::string identity_of(const std::string& path);

/// Looks after the files of a connection that is open in WAL mode. One thread at a time.
///
/// A process loses SQLite's locks on a file when it closes any descriptor of it, as a game does that copies it with
/// `io.open`. The next program to come would think itself alone, and delete the log or empty its index under us. So
/// this holds the same locks in the kind that belongs to one descriptor.
class LiveFiles {
public:
    /// Both outlive it.
    LiveFiles(int claim, sqlite3* connection);
    LiveFiles(const LiveFiles&) = delete;
    LiveFiles& operator=(const LiveFiles&) = delete;
    ~LiveFiles();

    /// Stamps a transaction that has changed rows. Throws if a file has been moved, deleted or overwritten: writes
    /// would succeed, but the next start would not find them.
    void before_commit(Engine& engine);

private:
    LiveFiles(int claim, sqlite3* connection, const std::filesystem::path& path);

    bool is_overwritten();
    /// 0 if the folder has no such file.
    ino_t inode_of(const std::string& name) const;

    int claim_;
    sqlite3* connection_;
    net::Descriptor folder_;
    net::Descriptor index_;
    std::string database_name_;
    std::string log_name_;
    net::Descriptor log_file_;
    ino_t database_;
    ino_t log_;
    /// When the database's file last changed, as of the last look at which the log fitted it.
    timespec checked_{};
    /// SQLite's count of changed rows, when the last transaction ended.
    std::int64_t changes_ = 0;
};

}  // namespace skyloom::db
