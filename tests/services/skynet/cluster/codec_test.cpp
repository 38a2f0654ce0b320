#include "services/skynet/cluster/codec.h"

#include <gtest/gtest.h>

#include <random>

#include "framework/core/text/error.h"

namespace skyloom::net::cluster {
namespace {

using namespace std::string_literals;

constexpr std::array<std::size_t, 8> sizes{0, 1, 32767, 32768, 32769, 65536, 65537, 100000};

std::string random_bytes(std::mt19937& random, std::size_t size) {
    std::string bytes(size, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random());
    return bytes;
}

template <typename Message>
std::vector<Message> decode(std::string_view bytes, std::mt19937& random) {
    Decoder<Message> decoder;
    std::vector<Message> messages;
    while (!bytes.empty()) {
        const std::string_view piece = bytes.substr(0, 1 + random() % (random() % 2 != 0 ? 4 : 50000));
        bytes.remove_prefix(piece.size());
        decoder.feed(piece);
        while (auto message = decoder.next()) messages.push_back(std::move(*message));
    }
    return messages;
}

std::string announcement(std::uint32_t session, std::uint32_t size) {
    const auto number = [](const std::uint32_t& value) {
        return std::string(reinterpret_cast<const char*>(&value), 4);
    };
    return "\0\11"s + number(session) + '\2' + number(size);
}

TEST(ClusterCodec, MessagesOfEverySizeSurviveHoweverTheBytesAreCut) {
    std::mt19937 random(1);
    std::vector<Request> requests;
    std::vector<Response> responses;
    std::string request_bytes;
    std::string response_bytes;
    for (const std::size_t size : sizes) {
        for (std::uint32_t form = 0; form < 8; ++form) {
            Request request{.session = form + 1, .is_send = (form & 1U) != 0, .payload = random_bytes(random, size)};
            if ((form & 2U) != 0) request.name = "@bank";
            if (request.name.empty()) request.address = 0xff0000fe;
            if ((form & 4U) != 0) request.trace_tag = "tag";
            request_bytes += encode(request);
            if (request.is_send && !is_large(request)) request.session = 0;
            requests.push_back(request);
        }
        responses.push_back({0x7fffffff, size > 1, random_bytes(random, size)});
        response_bytes += encode(responses.back());
    }
    EXPECT_TRUE(decode<Request>(request_bytes, random) == requests);
    EXPECT_TRUE(decode<Response>(response_bytes, random) == responses);
}

TEST(ClusterCodec, OtherMessagesMayComeBetweenThePiecesOfALargeOne) {
    std::mt19937 random(2);
    const std::string bytes = announcement(1, 2) + announcement(2, 1) + "\0\6\1\0\0\0\3a"s +
                              encode(Response{3, true, "c"}) + "\0\6\2\0\0\0\4x"s + "\0\6\1\0\0\0\4b"s;
    const std::vector<Response> wanted{{3, true, "c"}, {2, true, "x"}, {1, true, "ab"}};
    EXPECT_TRUE(decode<Response>(bytes, random) == wanted);
}

TEST(ClusterCodec, WhatAPeerCanPileUpIsLimited) {
    std::mt19937 random(3);
    EXPECT_THROW(decode<Response>(announcement(1, max_message + 1), random), Error);
    EXPECT_THROW(decode<Response>(announcement(1, 1) + announcement(1, 1), random), Error);
    EXPECT_THROW(decode<Response>(announcement(1, 0) + "\0\6\1\0\0\0\3a"s, random), Error);
    EXPECT_THROW(decode<Response>(announcement(1, 2) + "\0\6\1\0\0\0\4a"s, random), Error);
    std::string many;
    for (std::uint32_t session = 0; session < max_unfinished_messages; ++session)
        many += announcement(session, max_message);
    EXPECT_TRUE(decode<Response>(many, random).empty());
    EXPECT_THROW(decode<Response>(many + announcement(UINT32_MAX, 1), random), Error);
}

template <typename Message>
void fuzz(const std::string& sound) {
    std::mt19937 random(4);
    int refused = 0;
    constexpr int rounds = 3000;
    for (int round = 0; round < rounds; ++round) {
        std::string bytes = sound;
        for (int damage = 0; damage < 2; ++damage)
            bytes[random() % bytes.size()] = static_cast<char>(random() % 6 * random());
        try {
            for (const Message& message : decode<Message>(bytes, random))
                EXPECT_LT(message.payload.size(), bytes.size());
        } catch (const Error&) {
            ++refused;
        }
    }
    EXPECT_GT(refused, 0);
    EXPECT_LT(refused, rounds);
}

TEST(ClusterCodec, DamagedBytesAreRefusedOrReadWithinTheirBounds) {
    fuzz<Request>(encode(Request{"@a", 0, 1, false, "t", "x"}) + "\0\15\1\2\0\0\0\1\0\0\0\2\0\0\0"s +
                  "\0\6\2\1\0\0\0a"s + "\0\6\3\1\0\0\0b"s);
    fuzz<Response>(encode(Response{2, false, "no"}) + announcement(1, 2) + "\0\6\1\0\0\0\3a"s + "\0\6\1\0\0\0\4b"s);
}

}  // namespace
}  // namespace skyloom::net::cluster
