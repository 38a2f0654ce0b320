#include "services/db/sqlite/files.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <sys/file.h>
#include <sys/xattr.h>

#include <array>
#include <cerrno>

#include "services/db/sqlite/logs.h"

namespace skyloom::db {

namespace {

struct LockedBytes {
    off_t start;
    off_t size;
};

constexpr const char* marker_attribute = "user.skyloom.closed";

// The bytes that every open connection read-locks, as SQLite's file format defines.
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

net::Descriptor lock_file(const std::string& path, bool create) {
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

// SQLite returns the path with symbolic links resolved.
FileGuard::FileGuard(int file, sqlite3* connection)
    : FileGuard(file, connection, sqlite3_db_filename(connection, "main")) {}

FileGuard::FileGuard(int file, sqlite3* connection, const std::filesystem::path& path)
    : file_(file),
      connection_(connection),
      folder_(::open(path.parent_path().c_str(), O_PATH | O_CLOEXEC)),
      index_(::open((path.string() + "-shm").c_str(), O_RDONLY | O_CLOEXEC)),
      database_name_(path.filename()),
      log_name_(database_name_ + "-wal"),
      log_file_(openat(folder_.get(), log_name_.c_str(), O_RDONLY | O_CLOEXEC)),
      database_(inode_of(database_name_)),
      log_(inode_of(log_name_)) {
    if (!index_ || !log_file_ || database_ == 0 || log_ == 0 || !set_lock(index_.get(), users_of_index, F_RDLCK) ||
        !set_lock(file_, readers_of_database, F_RDLCK)) {
        throw system_failure();
    }
    const auto forget_changes = [](void* files) {
        auto& self = *static_cast<FileGuard*>(files);
        self.changes_ = sqlite3_total_changes64(self.connection_);
    };
    sqlite3_rollback_hook(connection_, forget_changes, this);
}

FileGuard::~FileGuard() {
    sqlite3_rollback_hook(connection_, nullptr, nullptr);
    if (is_overwritten()) sqlite3_db_config(connection_, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    set_lock(file_, readers_of_database, F_UNLCK);
}

void FileGuard::before_commit(Engine& engine) {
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
    // A transaction that changed nothing must not cause a disk write.
    if (sqlite3_total_changes64(connection_) == changes_) return;
    // Version 1 has no stamp, and may be written before it is brought up to date.
    const int found = sqlite3_table_column_metadata(connection_, "main", "skyloom_stamp", nullptr, nullptr, nullptr,
                                                    nullptr, nullptr, nullptr);
    if (found == SQLITE_OK) engine.run(next_stamp_sql);
    changes_ = sqlite3_total_changes64(connection_);
}

// The file normally changes only at a checkpoint, so this seldom reads the log.
bool FileGuard::is_overwritten() {
    struct stat status {};
    if (fstat(file_, &status) != 0) return true;
    if (status.st_ctim.tv_sec == checked_.tv_sec && status.st_ctim.tv_nsec == checked_.tv_nsec) return false;
    try {
        if (!log_fits(log_file_.get(), file_)) return true;
    } catch (const std::exception&) {
        return true;
    }
    checked_ = status.st_ctim;
    return false;
}

ino_t FileGuard::inode_of(const std::string& name) const {
    struct stat status {};
    return fstatat(folder_.get(), name.c_str(), &status, 0) == 0 ? status.st_ino : 0;
}

CloseMarker::~CloseMarker() {
    if (!writes_) return;
    const std::string present = fingerprint();
    fsetxattr(file_, marker_attribute, present.data(), present.size(), 0);
}

bool CloseMarker::is_unchanged() const {
    std::array<char, 64> stored{};
    const ssize_t size = fgetxattr(file_, marker_attribute, stored.data(), stored.size());
    return size > 0 && fingerprint() == std::string_view(stored.data(), static_cast<std::size_t>(size));
}

std::string CloseMarker::fingerprint() const {
    struct stat status {};
    if ((stat(log_path_.c_str(), &status) == 0 && status.st_size > 0) || fstat(file_, &status) != 0) return "";
    return fmt::format("{}.{} {}", status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_size);
}

}  // namespace skyloom::db
