// The parts of the network that take bytes and give events, with no socket.
#include "net/http/codec.h"

#include <gtest/gtest.h>

#include <array>
#include <random>

#include "framework/core/text/error.h"
#include "framework/core/text/utf8.h"
#include "net/buffer_budget.h"
#include "net/endpoint.h"
#include "net/http/upgrade.h"
#include "net/send_queue.h"
#include "net/websocket_framer.h"

namespace skyloom::net {
namespace {

using Frames = std::vector<std::pair<FrameKind, std::string>>;

std::string random_bytes(std::mt19937& random, std::size_t size) {
    std::string bytes(size, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random());
    return bytes;
}

std::string encode(Framing framing, FrameKind kind, std::string payload) {
    const FrameHead head(framing, kind, payload.size());
    if (!head.mask().empty()) websocket::apply_mask(payload, head.mask());
    return std::string(head.bytes()) + payload;
}

/// Offers `stream` in pieces of random sizes up to `most`, and stops at a fault.
Frames decode(Framer& framer, std::string_view stream, std::mt19937& random, std::size_t most) {
    Frames frames;
    std::string held;
    while (!stream.empty()) {
        const std::string_view piece = stream.substr(0, 1 + random() % most);
        stream.remove_prefix(piece.size());
        std::span<char> bytes = held.append(piece);
        for (Frame frame; (frame = framer.next(bytes)).kind != FrameKind::incomplete;) {
            frames.emplace_back(frame.kind, frame.bytes);
            if (frame.kind == FrameKind::fault) return frames;
        }
        held.erase(0, held.size() - bytes.size());
    }
    return frames;
}

TEST(Framing, MessagesComeBackHoweverTheStreamIsSplit) {
    const std::array<std::pair<Framing, Framing>, 4> sides{{{Framing::length2, Framing::length2},
                                                            {Framing::length4, Framing::length4},
                                                            {Framing::websocket_client, Framing::websocket},
                                                            {Framing::websocket, Framing::websocket_client}}};
    std::mt19937 random(1);
    for (const auto& [writer, reader] : sides) {
        Frames sent;
        std::string stream;
        for (const std::size_t size : {0, 1, 7, 8, 9, 125, 126, 127, 65535, 65536, 3}) {
            if (writer == Framing::length2 && size > UINT16_MAX) continue;
            stream += encode(writer, FrameKind::binary,
                             sent.emplace_back(FrameKind::binary, random_bytes(random, size)).second);
        }
        for (const std::size_t most : {1, 5, 300, 200000}) {
            EXPECT_TRUE(decode(*make_framer(reader, 65536), stream, random, most) == sent) << most;
        }
    }
}

TEST(Framing, FragmentsAreJoinedAroundControlFrames) {
    std::mt19937 random(2);
    for (int round = 0; round < 200; ++round) {
        Frames wanted;
        std::string stream;
        for (int message = 0; message < 3; ++message) {
            std::string whole;
            for (std::size_t part = 0, parts = 1 + random() % 4; part < parts; ++part) {
                if (random() % 2 == 0) {
                    wanted.emplace_back(FrameKind::ping, random_bytes(random, random() % 126));
                    stream += encode(Framing::websocket_client, FrameKind::ping, wanted.back().second);
                }
                const std::string payload = random_bytes(random, random() % 200);
                std::string frame = encode(Framing::websocket_client, FrameKind::binary, payload);
                frame[0] = static_cast<char>((part + 1 == parts ? 0x80 : 0) | (part == 0 ? 2 : 0));
                stream += frame;
                whole += payload;
            }
            wanted.emplace_back(FrameKind::binary, whole);
        }
        ASSERT_TRUE(decode(*make_framer(Framing::websocket, 800), stream, random, 40) == wanted) << round;
    }
}

TEST(Framing, ADamagedStreamGivesTheSameFramesHoweverItIsSplit) {
    std::mt19937 random(3);
    int faults = 0;
    for (int round = 0; round < 2000; ++round) {
        std::string stream;
        for (const FrameKind kind : {FrameKind::text, FrameKind::ping, FrameKind::binary, FrameKind::close}) {
            stream += encode(Framing::websocket, kind, kind == FrameKind::close ? "\x03\xe8ok" : "some text");
        }
        stream[random() % stream.size()] = static_cast<char>(random());
        const Frames whole = decode(*make_framer(Framing::websocket_client, 100), stream, random, 1000000);
        ASSERT_TRUE(decode(*make_framer(Framing::websocket_client, 100), stream, random, 3) == whole) << round;
        faults += !whole.empty() && whole.back().first == FrameKind::fault ? 1 : 0;
    }
    EXPECT_GT(faults, 200);
}

TEST(Framing, ALengthPastTheLimitIsAFaultBeforeItsBytesCome) {
    for (const Framing framing : {Framing::length2, Framing::length4, Framing::websocket_client}) {
        const Framing writer = is_websocket(framing) ? Framing::websocket : framing;
        std::string head(FrameHead(writer, FrameKind::binary, 1001).bytes());
        std::span<char> bytes = head;
        EXPECT_EQ(make_framer(framing, 1001)->next(bytes).kind, FrameKind::incomplete);
        EXPECT_EQ(make_framer(framing, 1000)->next(bytes).code, close_code::too_big);
    }
}

TEST(Framing, AHeadRefusesWhatItCannotCarry) {
    EXPECT_THROW(FrameHead(Framing::length2, FrameKind::binary, 65536), Error);
    EXPECT_THROW(FrameHead(Framing::websocket, FrameKind::ping, 126), Error);
}

TEST(Framing, Utf8IsCheckedAtEachBoundaryAndOffset) {
    for (std::size_t offset = 0; offset < 10; ++offset) {
        const std::string before(offset, 'a');
        for (const char* good : {"", "\x7f", "\xc2\x80", "\xdf\xbf", "\xe0\xa0\x80", "\xed\x9f\xbf", "\xee\x80\x80",
                                 "\xf0\x90\x80\x80", "\xf4\x8f\xbf\xbf"}) {
            EXPECT_TRUE(is_utf8(before + good)) << good;
        }
        for (const char* bad : {"\x80", "\xc1\xbf", "\xc2", "\xe0\x9f\xbf", "\xed\xa0\x80", "\xed\xbf\xbf", "\xe4\xb8",
                                "\xf0\x8f\xbf\xbf", "\xf4\x90\x80\x80", "\xf5\x80\x80\x80"}) {
            EXPECT_FALSE(is_utf8(before + bad));
            EXPECT_FALSE(is_utf8(before + bad + "and more"));
        }
    }
}

TEST(Framing, ALongCloseReasonIsCutBetweenCharacters) {
    const std::string kept(121, 'a');
    EXPECT_EQ(websocket::close_payload(1000, kept + "世界"), "\x03\xe8" + kept);
}

TEST(SendQueue, GivesBackItsBytesInOrder) {
    std::mt19937 random(4);
    SendQueue queue;
    std::string model;
    for (int step = 0; step < 400; ++step) {
        const std::string bytes = random_bytes(random, random() % (step % 50 == 0 ? 200000 : 1500));
        queue.append(bytes);
        model += bytes;
        std::array<std::string_view, 3> room;
        std::string front;
        for (const std::string_view piece : queue.front(room)) front += piece;
        ASSERT_TRUE(model.starts_with(front) && front.empty() == model.empty());
        const std::size_t dropped = random() % 3 == 0 ? front.size() : random() % (front.size() + 1);
        queue.drop(dropped);
        ASSERT_EQ(queue.size(), model.erase(0, dropped).size());
    }
}

TEST(BufferBudget, OnceSpentItRefusesOnlyTheLargerBuffers) {
    constexpr std::size_t mebibyte = 1 << 20;
    BufferBudget budget(20 * mebibyte);
    BufferBudget::Share large(budget);
    BufferBudget::Share small(budget);
    EXPECT_TRUE(large.resize(mebibyte) && large.resize(20 * mebibyte));
    EXPECT_TRUE(small.resize(mebibyte) && small.resize(2 * mebibyte));
    EXPECT_FALSE(large.resize(21 * mebibyte));
    EXPECT_TRUE(large.resize(0) && small.resize(20 * mebibyte));
}

TEST(Endpoint, ReadsAndWritesBothFamilies) {
    EXPECT_EQ(Endpoint::parse("localhost", 80).value_or(Endpoint()).text(), "127.0.0.1:80");
    EXPECT_EQ(Endpoint::parse("0:0::1", 80).value_or(Endpoint()).text(), "[::1]:80");
    EXPECT_FALSE(Endpoint::parse("example.com", 80));
    EXPECT_EQ(split_address("[::1]:65535").host, "::1");
    for (const char* bad : {"host", "host:", "host:65536", "host:-1", "host:80x"})
        EXPECT_THROW(split_address(bad), Error);
}

std::vector<HttpRequestParser::Event> parse(std::string_view stream, std::size_t step) {
    std::vector<HttpRequestParser::Event> events;
    HttpRequestParser parser(100);
    std::string held;
    for (std::size_t at = 0; at < stream.size(); at += step) {
        std::string_view bytes = held.append(stream.substr(at, step));
        for (auto event = parser.next(bytes); event.request || event.refusal; event = parser.next(bytes)) {
            if (events.emplace_back(std::move(event)).refusal) return events;
        }
        held.erase(0, held.size() - bytes.size());
    }
    return events;
}

unsigned refusal(const std::string& stream, std::size_t step) {
    const auto events = parse(stream, step);
    return events.empty() ? 0 : events.back().refusal.value_or(HttpResponse()).status;
}

TEST(HttpCodec, RequestsComeOutHoweverTheStreamIsSplit) {
    const std::string stream =
        "POST /a?b HTTP/1.1\r\nHost: a\r\nX-Name: Value\r\nContent-Length: 3\r\n\r\none"
        "PUT /c HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n2\r\ntw\r\n1\r\no\r\n0\r\n\r\n"
        "GET /d HTTP/1.0\r\n\r\n";
    for (std::size_t step = 1; step <= stream.size(); ++step) {
        std::string seen;
        for (const auto& event : parse(stream, step)) {
            const HttpRequest request = event.request.value_or(HttpRequest());
            seen += fmt::format("{} {} {} {} {};", request.method, request.target, request.body, request.keep_alive,
                                find_header(request.headers, "x-name").value_or("-"));
        }
        ASSERT_EQ(seen, "POST /a?b one true Value;PUT /c two true -;GET /d  false -;") << step;
    }
}

TEST(HttpCodec, WhatIsMalformedOrTooLargeIsRefused) {
    std::string many_headers = "GET / HTTP/1.1\r\nHost: a\r\n";
    while (many_headers.size() < 2 * max_http_head) many_headers += "A: b\r\n";
    for (const std::size_t step : {600, 1000000}) {
        EXPECT_EQ(refusal("\x16\x03\x01 hello\r\n\r\n", step), 400);
        EXPECT_EQ(refusal("POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 101\r\n\r\n", step), 413);
        EXPECT_EQ(refusal(many_headers, step), 431);
        EXPECT_EQ(refusal("GET /" + std::string(2 * max_http_head, 'a'), step), 431);
        const std::string chunked = "POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n";
        EXPECT_EQ(refusal(chunked + "1;" + std::string(2 * max_http_head, 'a'), step), 431);
    }
}

TEST(HttpCodec, ABodyInAnUnknownCodingIsNotTakenForTheNextRequest) {
    for (const char* coding : {"gzip", "chunked, identity", "gzip, chunked", "x\r\nTransfer-Encoding: chunked"}) {
        const std::string head = fmt::format("POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: {}\r\n\r\n", coding);
        EXPECT_EQ(refusal(head + "GET /hidden HTTP/1.1\r\nHost: a\r\n\r\n", 7), 400) << coding;
    }
}

TEST(HttpCodec, ATrailerIsNoHeader) {
    const std::string head = "POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: Chunked\r\n\r\n";
    const auto events = parse(head + "0\r\nX-Forwarded-For: 192.0.2.1\r\nConnection: close\r\n\r\n", 100);
    const HttpRequest request = events.at(0).request.value_or(HttpRequest());
    EXPECT_EQ(request.headers, (HttpHeaders{{"host", "a"}, {"transfer-encoding", "Chunked"}}));
    EXPECT_TRUE(request.keep_alive);
}

TEST(HttpCodec, TheHeadAndTheTrailersHaveOneLimitHoweverTheyAreSplit) {
    const std::string chunked = "POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n";
    const auto padded = [](std::string start, std::size_t size) {
        start.append("A: ").resize(size - 4, 'a');
        return start + "\r\n\r\n";
    };
    for (const std::size_t step : {7, 600, 1000000}) {
        for (const auto& [before, start] :
             {std::pair(std::string(), "GET / HTTP/1.1\r\nHost: a\r\n"), {chunked, "0\r\n"}}) {
            EXPECT_TRUE(parse(before + padded(start, max_http_head), step).at(0).request) << step;
            EXPECT_EQ(refusal(before + padded(start, max_http_head + 1), step), 431) << step;
            EXPECT_EQ(refusal(before + padded(start, 3 * max_http_head), step), 431) << step;
        }
    }
}

TEST(HttpCodec, OnlyVersion11HasChunksAndWaitsForAGoAhead) {
    EXPECT_EQ(refusal("POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", 9), 400);
    for (const int minor : {0, 1}) {
        const std::string head =
            fmt::format("PUT / HTTP/1.{}\r\nHost: a\r\nExpect: 100-Continue\r\nContent-Length: 1\r\n\r\n", minor);
        std::string_view bytes = head;
        EXPECT_EQ(HttpRequestParser(1).next(bytes).is_continue_due, minor == 1);
    }
}

TEST(HttpCodec, ADamagedStreamGivesTheSameRequestsHoweverItIsSplitAndASafeAnswerToEach) {
    const std::string sound =
        "PUT /a HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n"
        "POST /b HTTP/1.1\r\nHost: a\r\nContent-Length: 3\r\nA: b\r\n c\r\n\r\none"
        "PUT /c HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n2;x=\"y\"\r\ntw\r\n0\r\nB: c\r\n\r\n"
        "GET /d HTTP/1.1\r\nHost: a\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
        "Sec-WebSocket-Protocol: one, two\r\nSec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n\r\n";
    const auto requests = [](std::string_view stream, std::size_t step) {
        std::vector<std::tuple<std::string, HttpHeaders, std::string>> seen;
        for (const auto& event : parse(stream, step)) {
            if (!event.request) break;
            EXPECT_TRUE(are_safe(event.request->headers) && are_safe(answer_upgrade(*event.request).headers));
            seen.emplace_back(event.request->target, event.request->headers, event.request->body);
        }
        return seen;
    };
    ASSERT_EQ(requests(sound, 1).size(), 4);
    constexpr std::string_view marks("\r\n\t :;,\"0f\0\xff", 12);
    std::mt19937 random(5);
    for (int round = 0; round < 2000; ++round) {
        std::string stream = sound;
        for (int harm = 0; harm < 2; ++harm) {
            const std::size_t place = random() % stream.size();
            const std::size_t lost = random() % 3;
            const std::size_t added = random() % 3;
            stream.replace(place, lost, marks.substr(random() % marks.size(), added));
        }
        ASSERT_EQ(requests(stream, 1 + random() % 9), requests(stream, stream.size())) << stream;
    }
}

TEST(HttpCodec, ARangeInAnotherCaseIsNotReadPastItsEnd) {
    const std::vector<char> header{'B', 'y', 't', 'e', 's', '='};  // No terminator, so that the sanitizer sees it.
    EXPECT_FALSE(parse_range({header.data(), header.size()}, 10));
}

TEST(HttpCodec, ARangeIsCutToItsBodyOrIgnored) {
    const auto selected = [](std::string_view header, std::uint64_t size = 10) {
        const std::optional<ByteRange> range = parse_range(header, size);
        return !range ? "whole" : range->size == 0 ? "none" : fmt::format("{}+{}", range->first, range->size);
    };
    EXPECT_EQ(selected("bytes=0-0"), "0+1");
    EXPECT_EQ(selected("Bytes=2-"), "2+8");
    EXPECT_EQ(selected("bytes=9-99999999999999999999999"), "9+1");
    EXPECT_EQ(selected("bytes=-3"), "7+3");
    EXPECT_EQ(selected("bytes=-11"), "0+10");
    EXPECT_EQ(selected("bytes=0-", 0), "none");
    for (const char* past : {"bytes=10-", "bytes=-0", "bytes=99999999999999999999999-"}) {
        EXPECT_EQ(selected(past), "none") << past;
    }
    for (const char* odd : {"", "-", "bytes=", "bytes=-", "bytes=3-2", "bytes=0-1,3-4", "bytes=--1", "lines=0-1"}) {
        EXPECT_EQ(selected(odd), "whole") << odd;
    }
}

TEST(HttpCodec, TheUpgradeProvesTheKeyAsInTheRfc) {
    const std::string key = "dGhlIHNhbXBsZSBub25jZQ==";
    const HttpRequest request{.method = "GET",
                              .headers = {{"host", "a"},
                                          {"upgrade", "WebSocket"},
                                          {"connection", "keep-alive, Upgrade"},
                                          {"sec-websocket-version", "13"},
                                          {"sec-websocket-key", key}}};
    const HttpResponse answer = parse_response_head(
        format_response_head(answer_upgrade(request), "Upgrade", WallTime(std::chrono::seconds(784111777))));
    EXPECT_EQ(find_header(answer.headers, "date"), "Sun, 06 Nov 1994 08:49:37 GMT");
    EXPECT_EQ(find_header(answer.headers, "sec-websocket-accept"), "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=");
    EXPECT_NO_THROW(check_upgrade(key, {}, answer));
    EXPECT_THROW(check_upgrade("another key", {}, answer), Error);
}

}  // namespace
}  // namespace skyloom::net
