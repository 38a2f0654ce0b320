#include "services/skynet/socket/stream_reader.h"

#include "framework/core/text/error.h"
#include "services/skynet/socket/sockets.h"

namespace skyloom::net {

StreamReader::StreamReader(Sockets& sockets, std::shared_ptr<StreamSocket> socket, Address service)
    : sockets_(sockets), socket_(std::move(socket)), service_(service), share_(sockets.network().budget()) {}

Connection& StreamReader::connection() const {
    if (Connection* connection = socket_->connection()) return *connection;
    throw Error("socket {} is not connected", static_cast<int>(socket_->id()));
}

std::string_view StreamReader::consume(std::size_t size) {
    searched_ = 0;
    return {held_.data() + std::exchange(start_, start_ + size), size};
}

std::optional<StreamReader::Result> StreamReader::fill() {
    if (overflowed_) return Result{.ended = true};
    if (held().size() > sockets_.limits().read) return overflow("the config key socket_read_bytes");
    if (start_ != 0) std::string(held_, std::exchange(start_, 0)).swap(held_);
    if (!share_.resize(held_.size())) return overflow("the config key socket_total_bytes");

    // At most one take between two waits, or a fast peer could starve the service's other messages.
    if (std::exchange(has_taken_, true)) return Result{};
    const StreamSocket::Taken taken = socket_->take(service_, held_);
    if (taken != StreamSocket::Taken::bytes) {
        has_taken_ = false;
        return Result{.ended = taken == StreamSocket::Taken::ended};
    }
    has_new_bytes_ = true;
    return std::nullopt;
}

void StreamReader::await(Caller reader) {
    has_taken_ = false;
    socket_->await(reader);
}

StreamReader::Result StreamReader::overflow(std::string_view limit_name) {
    sockets_.node().log(service_,
                        fmt::format("socket {} is closed: {} bytes are unread, which is past {}",
                                    static_cast<int>(socket_->id()), held().size(), limit_name),
                        LogLevel::warn);
    overflowed_ = true;
    socket_->close(true);
    return {.ended = true};
}

StreamReader::Result StreamReader::read(std::size_t size) {
    // What a read of this size is waiting for has been asked for, however it arrives.
    const bool has_limit = limit_ != SIZE_MAX;
    while (held().size() < size) {
        if (has_limit) socket_->set_limit(SIZE_MAX);
        if (const auto result = fill()) return *result;
    }
    if (has_limit) socket_->set_limit(limit_);
    return {consume(size)};
}

StreamReader::Result StreamReader::read_some() {
    if (held().empty()) {
        if (const auto result = fill()) return *result;
    }
    return {rest()};
}

StreamReader::Result StreamReader::read_line(std::string_view separator) {
    if (separator != separator_) {
        separator_ = separator;
        searched_ = 0;
    }
    for (;;) {
        const std::string_view bytes(held().data(), held().size());
        const std::size_t found = bytes.find(separator, searched_);
        if (std::min(found, bytes.size()) > limit_ && !overflowed_) return overflow("its socket.limit");
        if (found != std::string_view::npos && !overflowed_)
            return {consume(found + separator.size()).substr(0, found)};
        searched_ = bytes.size() - std::min(bytes.size(), separator.size());
        if (const auto result = fill()) return *result;
    }
}

StreamReader::Result StreamReader::read_to_end() {
    for (;;) {
        if (held().size() > limit_ && !overflowed_) return overflow("its socket.limit");
        if (const auto result = fill()) return *result;
    }
}

StreamReader::Result StreamReader::await_bytes() {
    while (!std::exchange(has_new_bytes_, false) || held().empty()) {
        if (const auto result = fill()) return *result;
    }
    return {""};
}

void StreamReader::set_limit(std::size_t limit) {
    limit_ = limit;
    socket_->set_limit(limit);
}

}  // namespace skyloom::net
