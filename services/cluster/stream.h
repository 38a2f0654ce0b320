#pragma once

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>
#include <utility>

#include "framework/core/clock.h"

namespace skyloom::cluster {

/// Names a node for as long as it holds one lease. Once lost, it is never used again.
enum class MemberId : std::int64_t { none = 0 };

/// The start of each NATS message between two members. Its numbers are little-endian.
struct PacketHead {
    MemberId from = MemberId::none;
    MemberId to = MemberId::none;
    /// Where in the stream the rest of the packet belongs.
    std::uint64_t offset = 0;
    /// How much of the opposite stream the sender has.
    std::uint64_t acknowledged = 0;

    static std::optional<PacketHead> of(std::string_view packet) {
        if (packet.size() < sizeof(PacketHead)) return std::nullopt;
        PacketHead head;
        std::memcpy(&head, packet.data(), sizeof head);
        return head;
    }
};

/// Frames to and from one member, each once and in order, in packets that NATS may lose and whose size it limits.
/// Its window keeps a member from being cut off as a slow consumer. It has no socket and no clock. One thread.
class Stream {
public:
    static constexpr std::size_t window = std::size_t{2} << 20U;
    static constexpr Milliseconds resend_after{200};

    Stream(MemberId own, MemberId peer) : own_(own), peer_(peer) {}

    /// Adds one frame, made of both parts.
    void write(std::string_view head, std::string_view body) {
        const auto size = static_cast<std::uint32_t>(head.size() + body.size());
        output_.append(reinterpret_cast<const char*>(&size), sizeof size).append(head).append(body);
    }

    /// The bytes that the peer has not acknowledged.
    std::size_t backlog() const { return output_.size() - (acknowledged_ - output_starts_at_); }

    /// The next packet of at most `limit` bytes, if one is due.
    std::optional<std::string> next_packet(Nanoseconds now, std::size_t limit) {
        const std::size_t in_flight = sent_ - acknowledged_;
        const std::size_t size = std::min({backlog() - in_flight, window - in_flight, limit - sizeof(PacketHead)});
        if (size == 0 || is_probing_) {
            if (!std::exchange(must_acknowledge_, false)) return std::nullopt;
            return packet(0, 0);
        }
        if (in_flight == 0) progress_at_ = now;
        is_probing_ = std::exchange(must_probe_, false);
        sent_ += size;
        return packet(sent_ - size, size);
    }

    /// Call it a few times within `resend_after` for as long as it returns true, and `next_packet` after it.
    bool tick(Nanoseconds now) {
        must_acknowledge_ = must_acknowledge_ || told_ != received_;
        // One packet tests the way. The rest follow when that has been acknowledged.
        if (sent_ > acknowledged_ && now - progress_at_ >= resend_after) {
            sent_ = acknowledged_;
            must_probe_ = true;
            is_probing_ = false;
        }
        return backlog() > 0;
    }

    void take_packet(Nanoseconds now, const PacketHead& head, std::string_view packet) {
        acknowledge(now, head.acknowledged);
        const std::string_view bytes = packet.substr(sizeof(PacketHead));
        if (bytes.empty() || head.offset > received_) return;
        const std::size_t known = std::min<std::size_t>(received_ - head.offset, bytes.size());
        drop_front(input_, std::exchange(read_, 0));
        input_.append(bytes.substr(known));
        received_ += bytes.size() - known;
        must_acknowledge_ = must_acknowledge_ || known > 0 || received_ - told_ >= window / 4;
    }

    /// Valid until the next call of this or `take_packet`.
    std::optional<std::string_view> next_frame() {
        std::uint32_t size = 0;
        if (read_ == input_.size()) drop_front(input_, std::exchange(read_, 0));
        if (input_.size() - read_ < sizeof size) return std::nullopt;
        std::memcpy(&size, &input_[read_], sizeof size);
        if (input_.size() - read_ - sizeof size < size) return std::nullopt;
        read_ += sizeof size + size;
        return std::string_view(input_).substr(read_ - size, size);
    }

private:
    /// A large message leaves no room behind.
    static void drop_front(std::string& buffer, std::size_t count) {
        if (count == 0) return;
        buffer.erase(0, count);
        if (buffer.capacity() > window && buffer.size() < buffer.capacity() / 8) buffer.shrink_to_fit();
    }

    void acknowledge(Nanoseconds now, std::uint64_t offset) {
        if (offset <= acknowledged_ || offset - acknowledged_ > backlog()) return;
        acknowledged_ = offset;
        sent_ = std::max(sent_, offset);
        progress_at_ = now;
        is_probing_ = must_probe_ = false;
        // Waiting for half keeps the cost of moving the rest linear.
        if (const std::size_t done = offset - output_starts_at_; done >= backlog()) {
            drop_front(output_, done);
            output_starts_at_ = offset;
        }
    }

    std::string packet(std::uint64_t offset, std::size_t size) {
        const PacketHead head{own_, peer_, offset, received_};
        told_ = received_;
        must_acknowledge_ = false;
        std::string bytes;
        bytes.reserve(sizeof head + size);
        bytes.append(reinterpret_cast<const char*>(&head), sizeof head);
        if (size > 0) bytes.append(output_, offset - output_starts_at_, size);
        return bytes;
    }

    MemberId own_;
    MemberId peer_;

    std::string output_;
    std::uint64_t output_starts_at_ = 0;
    std::uint64_t acknowledged_ = 0;
    std::uint64_t sent_ = 0;
    Nanoseconds progress_at_{};
    bool must_probe_ = false;
    bool is_probing_ = false;

    std::string input_;
    std::size_t read_ = 0;
    std::uint64_t received_ = 0;
    std::uint64_t told_ = 0;
    bool must_acknowledge_ = false;
};

}  // namespace skyloom::cluster
