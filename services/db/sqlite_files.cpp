#include "services/db/sqlite_files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>

#include "framework/core/error.h"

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

LiveFiles::LiveFiles(int claim, const std::filesystem::path& path)
    : claim_(claim),
      folder_(::open(path.parent_path().c_str(), O_PATH | O_CLOEXEC)),
      index_(::open((path.string() + "-shm").c_str(), O_RDONLY | O_CLOEXEC)),
      database_name_(path.filename()),
      log_name_(database_name_ + "-wal"),
      database_(inode_of(database_name_)),
      log_(inode_of(log_name_)) {
    if (!index_ || database_ == 0 || log_ == 0 || !set_lock(index_.get(), users_of_index, F_RDLCK) ||
        !set_lock(claim_, readers_of_database, F_RDLCK)) {
        throw system_failure();
    }
}

LiveFiles::~LiveFiles() { set_lock(claim_, readers_of_database, F_UNLCK); }

void LiveFiles::check_in_place() const {
    if (inode_of(database_name_) != database_) {
        throw Error("{} was deleted or moved while in use (move it back, or restore a backup)", database_name_);
    }
    if (inode_of(log_name_) != log_) {
        throw Error("{} was deleted or moved while in use (move it back, or restart the server)", log_name_);
    }
}

ino_t LiveFiles::inode_of(const std::string& name) const {
    struct stat status {};
    return fstatat(folder_.get(), name.c_str(), &status, 0) == 0 ? status.st_ino : 0;
}

}  // namespace skyloom::db
