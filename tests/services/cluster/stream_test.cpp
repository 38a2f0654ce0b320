#include "services/cluster/stream.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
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

TEST(ClusterStream, a_silent_peer_gets_one_window_and_then_one_packet_at_a_time) {
    constexpr std::size_t limit = 1024 + sizeof(PacketHead);
    Stream stream(MemberId{1}, MemberId{2});
    stream.write("", std::string(3 * Stream::window, 'x'));
    const auto packets_at = [&](Nanoseconds now) {
        std::size_t count = 0;
        for (stream.tick(now); stream.next_packet(now, limit);) ++count;
        return count;
    };
    EXPECT_EQ(packets_at({}), Stream::window / 1024);
    EXPECT_EQ(packets_at(Stream::resend_after / 2), 0U);
    EXPECT_EQ(packets_at(Stream::resend_after), 1U);
    EXPECT_EQ(packets_at(Stream::resend_after * 2), 1U);
}

}  // namespace

}  // namespace skyloom::cluster
