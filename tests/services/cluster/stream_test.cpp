#include "services/cluster/stream.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <deque>
#include <random>
#include <vector>

namespace skyloom::cluster {

namespace {

/// One end of a link, with what it has written and read, and the packets that are on their way to it.
struct StreamEnd {
    Stream stream;
    std::vector<std::string> written, read, arriving;
};

TEST(ClusterStream, frames_arrive_once_and_in_order_through_loss_repeats_and_reordering) {
    for (unsigned seed = 1; seed <= 20; ++seed) {
        std::mt19937 random(seed);
        std::array<StreamEnd, 2> ends{{{Stream(MemberId{1}, MemberId{2})}, {Stream(MemberId{2}, MemberId{1})}}};
        Nanoseconds now{};
        for (int step = 0; step < 2000; ++step) {
            const bool is_stormy = step < 1500;
            const std::size_t side = random() % 2;
            StreamEnd& end = ends.at(side);
            if (is_stormy && random() % 3 == 0) {
                end.stream.write("", end.written.emplace_back(random() % 300, static_cast<char>(step)));
            }
            if (is_stormy) std::shuffle(end.arriving.begin(), end.arriving.end(), random);
            for (const std::string& packet : std::exchange(end.arriving, {})) {
                end.stream.take_packet(now, PacketHead::of(packet).value_or(PacketHead{}), packet);
                while (const auto frame = end.stream.next_frame()) end.read.emplace_back(*frame);
            }
            end.stream.tick(now += Milliseconds(20));
            while (const auto packet = end.stream.next_packet(now, 200)) {
                ASSERT_LE(packet->size(), 200U);
                for (auto copies = is_stormy ? random() % 3 : 1; copies > 0; --copies) {
                    ends.at(1 - side).arriving.push_back(*packet);
                }
            }
        }
        EXPECT_EQ(ends[0].read, ends[1].written) << seed;
        EXPECT_EQ(ends[1].read, ends[0].written) << seed;
        EXPECT_EQ(ends[0].stream.backlog() + ends[1].stream.backlog(), 0U) << seed;
    }
}

TEST(ClusterStream, a_silent_peer_gets_one_window_and_then_one_probe_at_a_time) {
    Stream stream(MemberId{1}, MemberId{2});
    stream.write("", std::string(3 * SendWindow::most, 'x'));
    const auto bytes_at = [&](Nanoseconds now) {
        std::size_t count = 0;
        stream.tick(now);
        while (const auto packet = stream.next_packet(now, SIZE_MAX)) count += packet->size() - sizeof(PacketHead);
        return count;
    };
    EXPECT_EQ(bytes_at({}), SendWindow::least);
    EXPECT_EQ(bytes_at(Stream::resend_after / 2), 0U);
    EXPECT_EQ(bytes_at(Stream::resend_after), Stream::max_probe);
    EXPECT_EQ(bytes_at(Stream::resend_after * 2), Stream::max_probe);
}

TEST(ClusterStream, a_slow_link_is_kept_busy_with_a_short_queue_and_few_repeats) {
    constexpr std::size_t size = 5'000'000;
    for (const std::size_t bytes_per_second : {125'000U, 1'250'000U, 125'000'000U}) {
        const auto time_for = [&](std::size_t bytes) { return Nanoseconds(bytes * 1'000'000'000 / bytes_per_second); };
        Stream sender(MemberId{1}, MemberId{2});
        Stream receiver(MemberId{2}, MemberId{1});
        sender.write("", std::string(size, 'x'));
        std::deque<std::pair<Nanoseconds, std::string>> arrivals;
        Nanoseconds now{};
        Nanoseconds busy_until{};
        for (; !receiver.next_frame(); now += Milliseconds(1)) {
            ASSERT_LT(now, time_for(size) * 21 / 20 + Milliseconds(20)) << bytes_per_second;
            sender.tick(now);
            while (auto packet = sender.next_packet(now, SIZE_MAX)) {
                busy_until = std::max(busy_until, now) + time_for(packet->size());
                arrivals.emplace_back(busy_until, std::move(*packet));
            }
            // Two periods, and the packet that straddles the start of the first.
            ASSERT_LT(busy_until - now, time_for(2 * SendWindow::least) + 3 * SendWindow::period) << bytes_per_second;
            for (; !arrivals.empty() && arrivals.front().first <= now; arrivals.pop_front()) {
                const std::string& packet = arrivals.front().second;
                receiver.take_packet(now, PacketHead::of(packet).value_or(PacketHead{}), packet);
            }
            while (const auto packet = receiver.next_packet(now, SIZE_MAX)) {
                sender.take_packet(now, PacketHead::of(*packet).value_or(PacketHead{}), *packet);
            }
        }
    }
}

}  // namespace

}  // namespace skyloom::cluster
