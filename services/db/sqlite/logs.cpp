#include "services/db/sqlite/logs.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <set>

#include "services/db/sqlite/files.h"

namespace skyloom::db {

namespace {

// All offsets are those of SQLite's file format.
constexpr std::size_t log_header_size = 32;
constexpr std::size_t frame_header_size = 24;
constexpr std::size_t stamp_size = 16;
/// The header of a table's leaf page with no free block and one cell.
constexpr std::string_view one_row_page{"\x0d\0\0\0\x01", 5};
/// A cell of 42 bytes with the row id 1, whose only column is a text of 40. It lies at the end of its page.
constexpr std::string_view stamp_cell_start = "\x2a\x01\x02\x5dskyloom:";
constexpr std::size_t stamp_cell_size = stamp_cell_start.size() + 2 * stamp_size;

/// Returns fewer bytes at the end of the file, and none if it is not open.
std::string bytes_at(int file, off_t offset, std::size_t size) {
    if (file < 0) return {};
    std::string bytes(size, '\0');
    const ssize_t got = pread(file, bytes.data(), size, offset);
    if (got < 0) throw Error("{}", describe_error(errno));
    bytes.resize(static_cast<std::size_t>(got));
    return bytes;
}

off_t big_endian(std::string_view bytes) {
    off_t value = 0;
    for (const unsigned char byte : bytes) value = value << 8 | byte;
    return value;
}

/// Returns the previous stamp and the new one, or "" if this is not the stamp's page. A player cannot forge one, since
/// no table that holds players' bytes has rows of this shape.
std::string stamps_in_page(int file, off_t page, off_t page_size, std::string_view head) {
    const off_t cell_at = page_size - static_cast<off_t>(stamp_cell_size);
    if (head.size() < 7 || !head.starts_with(one_row_page) || big_endian(head.substr(5, 2)) != cell_at) return {};
    const std::string cell = bytes_at(file, page + cell_at, stamp_cell_size);
    return cell.size() == stamp_cell_size && cell.starts_with(stamp_cell_start) ? cell.substr(stamp_cell_start.size())
                                                                                : "";
}

/// SQLite looks for the logs beside a link's target, also if that is missing.
std::filesystem::path with_links_followed(std::filesystem::path path) {
    std::error_code failure;
    for (int links = 0; links < 40 && is_symlink(path, failure); ++links) {
        path = path.parent_path() / read_symlink(path, failure);
    }
    return path;
}

net::Descriptor open_if_there(const std::string& path) {
    net::Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (!file && errno != ENOENT) throw Error("{}", describe_error(errno));
    return file;
}

bool has_wal_header(int database) { return bytes_at(database, 18, 2) == "\2\2"; }

/// Verifies a frame's checksum, which continues the previous one. A crash can leave a new frame's header above an old
/// page.
bool is_frame_valid(int log, std::string_view log_header, off_t at, off_t page_size) {
    const auto size = static_cast<std::size_t>(page_size) + frame_header_size;
    const std::string frame = bytes_at(log, at, size);
    if (frame.size() != size) return false;
    const std::string before =
        at == log_header_size ? std::string(log_header.substr(24, 8)) : bytes_at(log, at - page_size - 8, 8);
    if (before.size() != 8) return false;
    const std::string words = frame.substr(0, 8) + frame.substr(frame_header_size);
    const bool is_little_endian = log_header[3] % 2 == 0;
    std::array sums{static_cast<std::uint32_t>(big_endian(before.substr(0, 4))),
                    static_cast<std::uint32_t>(big_endian(before.substr(4)))};
    for (std::size_t index = 0; index < words.size() / 4; ++index) {
        std::string word = words.substr(index * 4, 4);
        if (is_little_endian) std::ranges::reverse(word);
        sums.at(index % 2) += static_cast<std::uint32_t>(big_endian(word)) + sums.at(1 - index % 2);
    }
    return sums[0] == big_endian(frame.substr(16, 4)) && sums[1] == big_endian(frame.substr(20, 4));
}

struct LogStamps {
    std::set<std::string> stamps;
    /// The offsets in the database of the pages that hold them.
    std::set<off_t> pages;
};

LogStamps stamps_in_log(int log, std::string_view header, off_t page_size) {
    LogStamps found;
    for (off_t at = log_header_size;; at += static_cast<off_t>(frame_header_size) + page_size) {
        const std::string frame = bytes_at(log, at, frame_header_size + 7);
        // Frames with other salts are left from an earlier pass through the log.
        if (frame.size() <= frame_header_size || frame.substr(8, 8) != header.substr(16, 8)) return found;
        const std::string stamps = stamps_in_page(log, at + static_cast<off_t>(frame_header_size), page_size,
                                                  std::string_view(frame).substr(frame_header_size));
        const off_t page = (big_endian(frame.substr(0, 4)) - 1) * page_size;
        if (stamps.empty() || page < 0) continue;
        if (found.stamps.empty() && !is_frame_valid(log, header, at, page_size)) return found;
        found.stamps.insert({stamps.substr(0, stamp_size), stamps.substr(stamp_size)});
        found.pages.insert(page);
    }
}

}  // namespace

bool is_in_rollback_mode(const std::string& path) { return bytes_at(open_if_there(path).get(), 18, 2) == "\1\1"; }

bool log_fits(int log, int database) {
    const std::string header = bytes_at(log, 0, log_header_size + 1);
    if (header.size() <= log_header_size) return true;
    if (!has_wal_header(database)) return false;
    const off_t page_size = big_endian(header.substr(8, 4));
    // SQLite ignores such a log.
    if (page_size < 512 || page_size > 65536) return true;
    const LogStamps log_has = stamps_in_log(log, header, page_size);
    if (log_has.stamps.empty()) return true;
    const auto stamp_at = [&](off_t page) {
        const std::string stamps = stamps_in_page(database, page, page_size, bytes_at(database, page, 7));
        return stamps.empty() ? stamps : stamps.substr(stamp_size);
    };
    for (const off_t page : log_has.pages) {
        const std::string own = stamp_at(page);
        // Or the row was made in this log, by a start that ended before its first checkpoint.
        if (log_has.stamps.contains(own.empty() ? std::string(stamp_size, '0') : own)) return true;
    }
    // A VACUUM moves the row, so the file may have it anywhere.
    for (off_t page = 0; !bytes_at(database, page, 1).empty(); page += page_size) {
        if (log_has.stamps.contains(stamp_at(page))) return true;
    }
    return false;
}

void check_logs(const std::filesystem::path& path) {
    const std::filesystem::path target = with_links_followed(path);
    const std::string name = target.filename();
    const net::Descriptor database = open_if_there(target);
    // A file in use has its own logs, which are changing. Check this first, since closing the index drops this
    // process's locks.
    if (database && has_readers(database.get())) return;
    if (const net::Descriptor index = open_if_there(target.string() + "-shm");
        index && has_users(index.get()) && !(database && has_readers(database.get()))) {
        throw Error("a program still uses a file that had this name, and its log {}-wal (stop that one first)", name);
    }

    const bool is_blank = bytes_at(database.get(), 0, 1).empty();
    const auto orphaned = [&](std::string_view suffix) {
        return Error("it is {0}, but its log {1}{2} is there (put {1} back; or move the log away, to start a new one)",
                     database ? "empty" : "missing", name, suffix);
    };
    if (!log_fits(open_if_there(target.string() + "-wal").get(), database.get())) {
        if (is_blank) throw orphaned("-wal");
        throw Error(
            "{0}-wal is the log of another file that had this name, and would damage this one (put that file "
            "back; or move the log away, to use this one as it is)",
            name);
    }

    const std::string journal = bytes_at(open_if_there(target.string() + "-journal").get(), 0, 20);
    if (journal.empty()) return;
    // A start that ended while creating the file leaves only a journal that rolls back to zero pages.
    const bool undoes_creation = journal.size() == 20 && big_endian(journal.substr(16)) == 0;
    if (undoes_creation && bytes_at(database.get(), 4096, 1).empty()) return;
    if (is_blank) throw orphaned("-journal");
    // SQLite ignores one that starts with a zero. Nothing in any other tells which file it was written for.
    if (journal.front() == '\0') return;
    throw Error(
        "{0}-journal is left from an unfinished write (if that was to this very file, undo it with "
        "`sqlite3 {0} .tables`; if this is a restored copy, move the journal away)",
        name);
}

}  // namespace skyloom::db
