#pragma once

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>
#include <utility>

#include "framework/core/scheduler/clock.h"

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

/// How many bytes may be on their way to one member: what it has acknowledged lately, and a little more. That doubles
/// with each round trip on a fast link, and keeps the queue of a slow one near two periods. One thread.
class SendWindow {
public:
    static constexpr std::size_t least = std::size_t{64} << 10U;
    /// It keeps a member from being cut off as a slow consumer.
    static constexpr std::size_t most = std::size_t{2} << 20U;
    static constexpr Milliseconds period{200};

    std::size_t size(Nanoseconds now) {
        advance(now);
        return std::min(least + in_last_period_ + in_this_period_, most);
    }

    void count_acknowledged(Nanoseconds now, std::size_t bytes) {
        advance(now);
        in_this_period_ += bytes;
    }

private:
    void advance(Nanoseconds now) {
        if (now - period_began_at_ < period) return;
        in_last_period_ = now - period_began_at_ < 2 * period ? in_this_period_ : 0;
        in_this_period_ = 0;
        period_began_at_ = now;
    }

    Nanoseconds period_began_at_{};
    std::size_t in_last_period_ = 0;
    std::size_t in_this_period_ = 0;
};

/// Frames to and from one member, each once and in order, in packets that NATS may lose and whose size it limits.
/// It has no socket and no clock. One thread.
///
/// Silence may mean a loss or a slow link, so only the first few unacknowledged bytes are sent again, as a probe. NATS
/// keeps the order of what it delivers: if the peer then has the probe and no more, the rest was lost.
class Stream {
public:
    static constexpr Milliseconds resend_after{200};
    static constexpr std::size_t max_probe = 1000;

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
        const std::size_t room = limit - sizeof(PacketHead);
        if (std::exchange(must_probe_, false)) {
            const std::size_t size = std::min({in_flight, max_probe, room});
            probe_ends_at_ = acknowledged_ + size;
            return packet(acknowledged_, size);
        }
        const std::size_t window = window_.size(now);
        // With several packets to a window, NATS passes one on while the next is arriving.
        const std::size_t size =
            std::min({backlog() - in_flight, window - std::min(in_flight, window), window / 4, room});
        if (size == 0) {
            if (!std::exchange(must_acknowledge_, false)) return std::nullopt;
            return packet(0, 0);
        }
        if (in_flight == 0) progress_at_ = now;
        sent_ += size;
        return packet(sent_ - size, size);
    }

    /// Call it a few times within `resend_after` for as long as it returns true, and `next_packet` after it.
    bool tick(Nanoseconds now) {
        must_acknowledge_ = must_acknowledge_ || told_ != received_;
        if (sent_ > acknowledged_ && now - progress_at_ >= resend_after) {
            must_probe_ = true;
            progress_at_ = now;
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
        must_acknowledge_ = must_acknowledge_ || known > 0 || received_ - told_ >= SendWindow::least / 2;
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
    /// Also frees the capacity that a large message has left.
    static void drop_front(std::string& buffer, std::size_t count) {
        if (count == 0) return;
        buffer.erase(0, count);
        if (buffer.capacity() > SendWindow::most && buffer.size() < buffer.capacity() / 8) buffer.shrink_to_fit();
    }

    void acknowledge(Nanoseconds now, std::uint64_t offset) {
        if (offset <= acknowledged_ || offset - acknowledged_ > backlog()) return;
        window_.count_acknowledged(now, offset - acknowledged_);
        acknowledged_ = offset;
        sent_ = offset == probe_ends_at_ ? offset : std::max(sent_, offset);
        progress_at_ = now;
        must_probe_ = false;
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
    SendWindow window_;
    std::uint64_t probe_ends_at_ = 0;
    bool must_probe_ = false;

    std::string input_;
    std::size_t read_ = 0;
    std::uint64_t received_ = 0;
    std::uint64_t told_ = 0;
    bool must_acknowledge_ = false;
};

}  // namespace skyloom::cluster
