#include "framework/core/actor/packed.h"

#include <algorithm>
#include <vector>

#include "framework/core/text/error.h"

namespace skyloom {

void PackWriter::grow(std::size_t more) {
    const std::string_view written = bytes();
    if (written.size() + more > Message::max_size) {
        throw Error("cannot pack more than {} bytes", Message::max_size);
    }
    const std::size_t capacity = std::max(2 * static_cast<std::size_t>(limit_ - begin_), written.size() + more + 16);
    OwnedBytes larger(static_cast<char*>(std::malloc(capacity)));
    if (!larger) throw std::bad_alloc();
    begin_ = larger.get();
    end_ = begin_ + written.copy(begin_, written.size());
    limit_ = begin_ + capacity;
    large_ = std::move(larger);
}

void PackReader::damaged(const char* what) { throw Error("cannot unpack: the bytes hold {}", what); }

std::int64_t PackReader::integer() {
    const PackedValue value = next();
    if (value.kind != PackedValue::Kind::integer) damaged("another value where an integer belongs");
    return value.integer;
}

std::string_view PackReader::string() {
    const PackedValue value = next();
    if (value.kind != PackedValue::Kind::string) damaged("another value where a string belongs");
    return value.string;
}

std::string_view PackReader::skip() {
    const char* start = at_;
    // For each open table, how many values come before its next key or its end.
    std::vector<std::int64_t> owed;
    do {
        const PackedValue value = next();
        if (!owed.empty()) {
            if (owed.back() > 0) {
                --owed.back();
            } else if (value.kind == PackedValue::Kind::nil) {
                owed.pop_back();
            } else {
                owed.back() = 1;
            }
        }
        if (value.kind == PackedValue::Kind::table) owed.push_back(value.integer);
    } while (!owed.empty());
    return {start, static_cast<std::size_t>(at_ - start)};
}

}  // namespace skyloom
