#include "services/db/sqlite/seal.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <array>

namespace skyloom::db::sqlite {

namespace {

constexpr const char* seal_attribute = "user.skyloom.closed";

}  // namespace

Seal::~Seal() {
    if (!renews_) return;
    const std::string present = imprint();
    fsetxattr(file_, seal_attribute, present.data(), present.size(), 0);
}

bool Seal::is_intact() const {
    std::array<char, 64> stored{};
    const ssize_t size = fgetxattr(file_, seal_attribute, stored.data(), stored.size());
    return size > 0 && imprint() == std::string_view(stored.data(), static_cast<std::size_t>(size));
}

std::string Seal::imprint() const {
    struct stat status {};
    if ((stat(log_path_.c_str(), &status) == 0 && status.st_size > 0) || fstat(file_, &status) != 0) return "";
    return fmt::format("{}.{} {}", status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_size);
}

}  // namespace skyloom::db::sqlite
