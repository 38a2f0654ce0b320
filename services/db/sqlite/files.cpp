#include "services/db/sqlite/files.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>

#include "framework/core/text/error.h"
#include "services/db/sqlite/logs.h"

namespace skyloom::db {

namespace {

struct LockedBytes {
    off_t start;
    off_t size;
};

// What every open connection holds for reading, by SQLite's file format.
constexpr LockedBytes readers_of_database{0x40000002, 510};
constexpr LockedBytes users_of_index{128, 1};

bool set_lock(int file, LockedBytes bytes, short type) {
    struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = bytes.start, .l_len = bytes.size};
    return fcntl(file, F_OFD_SETLK, &range) == 0;
}

bool is_locked(int file, LockedBytes bytes) {
    struct flock range = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = bytes.start, .l_len = bytes.size};
    return fcntl(file, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

Error system_failure() { return Error("{}", describe_error(errno)); }

}  // namespace

net::Descriptor claim_file(const std::string& path, bool create) {
    net::Descriptor file(::open(path.c_str(), O_RDWR | O_CLOEXEC | (create ? O_CREAT : 0), 0600));
    if (file && flock(file.get(), LOCK_EX | LOCK_NB) == 0) return file;
    if (errno == EWOULDBLOCK) throw Error("another server is using it (stop that one, or name another file)");
    throw system_failure();
}

bool has_readers(int database) { return is_locked(database, readers_of_database); }

bool has_users(int index) { return is_locked(index, users_of_index); }

std::string identity_of(const std::string& path) {
    struct statx status {};
    if (statx(AT_FDCWD, path.c_str(), 0, STATX_INO | STATX_BTIME, &status) != 0) throw system_failure();
    return fmt::format("{} {}.{}", std::uint64_t{status.stx_ino}, std::int64_t{status.stx_btime.tv_sec},
                       std::uint32_t{status.stx_btime.tv_nsec});
}

// SQLite gives the path with its links followed.
LiveFiles::LiveFiles(int claim, sqlite3* connection)
    : LiveFiles(claim, connection, sqlite3_db_filename(connection, "main")) {}

LiveFiles::LiveFiles(int claim, sqlite3* connection, const std::filesystem::path& path)
    : claim_(claim),
      connection_(connection),
      folder_(::open(path.parent_path().c_str(), O_PATH | O_CLOEXEC)),
      index_(::open((path.string() + "-shm").c_str(), O_RDONLY | O_CLOEXEC)),
      database_name_(path.filename()),
      log_name_(database_name_ + "-wal"),
      log_file_(openat(folder_.get(), log_name_.c_str(), O_RDONLY | O_CLOEXEC)),
      database_(inode_of(database_name_)),
      log_(inode_of(log_name_)) {
    if (!index_ || !log_file_ || database_ == 0 || log_ == 0 || !set_lock(index_.get(), users_of_index, F_RDLCK) ||
        !set_lock(claim_, readers_of_database, F_RDLCK)) {
        throw system_failure();
    }
    const auto forget_changes = [](void* files) {
        auto& self = *static_cast<LiveFiles*>(files);
        self.changes_ = sqlite3_total_changes64(self.connection_);
    };
    sqlite3_rollback_hook(connection_, forget_changes, this);
}

LiveFiles::~LiveFiles() {
    sqlite3_rollback_hook(connection_, nullptr, nullptr);
    if (is_overwritten()) sqlite3_db_config(connection_, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    set_lock(claim_, readers_of_database, F_UNLCK);
}

void LiveFiles::before_commit(Engine& engine) {
    if (inode_of(database_name_) != database_) {
        throw Error("{} was deleted or moved while in use (move it back, or restore a backup)", database_name_);
    }
    if (inode_of(log_name_) != log_) {
        throw Error("{} was deleted or moved while in use (move it back, or restart the server)", log_name_);
    }
    if (is_overwritten()) {
        throw Error("{} was overwritten while in use (copy it back, or stop the server and move {} away)",
                    database_name_, log_name_);
    }
    // A transaction that has changed nothing waits for no disk.
    if (sqlite3_total_changes64(connection_) == changes_) return;
    // Version 1 has no stamp, and may be written before it is brought up to date.
    const int found = sqlite3_table_column_metadata(connection_, "main", "skyloom_stamp", nullptr, nullptr, nullptr,
                                                    nullptr, nullptr, nullptr);
    if (found == SQLITE_OK) engine.run(next_stamp_sql);
    changes_ = sqlite3_total_changes64(connection_);
}

// Otherwise the file changes only at a checkpoint, so the log is seldom read.
bool LiveFiles::is_overwritten() {
    struct stat status {};
    if (fstat(claim_, &status) != 0) return true;
    if (status.st_ctim.tv_sec == checked_.tv_sec && status.st_ctim.tv_nsec == checked_.tv_nsec) return false;
    try {
        if (!log_fits(log_file_.get(), claim_)) return true;
    } catch (const std::exception&) {
        return true;
    }
    checked_ = status.st_ctim;
    return false;
}

ino_t LiveFiles::inode_of(const std::string& name) const {
    struct stat status {};
    return fstatat(folder_.get(), name.c_str(), &status, 0) == 0 ? status.st_ino : 0;
}

}  // namespace skyloom::db
