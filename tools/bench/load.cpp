// A load client for a server on 127.0.0.1. It shares no code with the server, checks every reply, and
// stops by itself.
//
//   tcp, ws    Each connection keeps IN_FLIGHT 64-byte messages going to an echo server. With 0, all stay idle.
//   broadcast  The first 8 connections each keep IN_FLIGHT "B" messages going; every delivery counts.
//   game       Each connection logs in to the first game as a guest, and digs. IN_FLIGHT is 1.
//   guests     The same guests fill the server's cache of replies, which they never acknowledge. Then each digs
//              IN_FLIGHT times a second, answered or not. A round trip counts from when its request was due.
//
// The client takes a core for itself, so on a small machine the figure to compare is messages per CPU-second.
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <fstream>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace {

constexpr int broadcasters = 8;
constexpr int longest_run_seconds = 600;
constexpr char text_frame = '\x81';
constexpr char binary_frame = '\x82';

enum class Mode { tcp, ws, broadcast, game, guests };

struct Payload {
    char kind;
    int sender;
    double sent_at;
    std::array<char, 48> fill;
};
static_assert(sizeof(Payload) == 64);

void expect(bool condition, std::string_view otherwise) {
    if (!condition) throw std::runtime_error(std::string(otherwise));
}

template <class Result>
Result checked(Result result, const char* call) {
    if (result < 0) throw std::system_error(errno, std::generic_category(), call);
    return result;
}

double read_clock(clockid_t clock = CLOCK_MONOTONIC) {
    timespec time{};
    checked(clock_gettime(clock, &time), "clock_gettime");
    return double(time.tv_sec) + double(time.tv_nsec) / 1e9;
}

/// A blocking socket that carries short messages: WebSocket frames, or packets behind a 2-byte length.
class Link {
public:
    Link(int port, bool websocket) : fd_(checked(socket(AF_INET, SOCK_STREAM, 0), "socket")), websocket_(websocket) {
        const int on = 1;
        const timeval patience{30, 0};
        setsockopt(fd_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
        setsockopt(fd_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
        setsockopt(fd_, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
        const sockaddr_in to{AF_INET, htons(std::uint16_t(port)), {htonl(INADDR_LOOPBACK)}, {}};
        checked(connect(fd_, reinterpret_cast<const sockaddr*>(&to), sizeof to), "connect");
        if (websocket) upgrade();
    }

    int fd() const { return fd_; }

    void queue(std::string_view message, char frame_type) {
        if (!websocket_) {
            out_.append({0, char(message.size())}).append(message);
            return;
        }
        constexpr std::string_view mask = "\x12\x34\x56\x78";
        out_.append({frame_type, char(0x80 | message.size())}).append(mask);
        for (size_t i = 0; i < message.size(); ++i) out_ += char(message[i] ^ mask[i % 4]);
    }

    void flush() {
        if (out_.empty()) return;
        expect(checked(send(fd_, out_.data(), out_.size(), MSG_NOSIGNAL), "send") == std::ssize(out_), "a short send");
        out_.clear();
    }

    void fill() {
        std::array<char, 1 << 16> chunk;
        const auto size = checked(recv(fd_, chunk.data(), chunk.size(), 0), "recv");
        expect(size > 0, "the server closed a connection");
        in_.erase(0, taken_).append(chunk.data(), size_t(size));
        taken_ = 0;
    }

    /// The next whole message that has been read. The view lasts until `fill`.
    std::optional<std::string_view> take() {
        const std::string_view rest = std::string_view(in_).substr(taken_);
        const size_t head = websocket_ && rest.size() > 1 && rest[1] == 126 ? 4 : 2;
        if (rest.size() < head) return {};
        const size_t high = websocket_ && head == 2 ? 0 : std::uint8_t(rest[head - 2]);
        const size_t size = high << 8 | std::uint8_t(rest[head - 1]);
        if (rest.size() < head + size) return {};
        taken_ += head + size;
        return rest.substr(head, size);
    }

    std::string_view await_message() {
        flush();
        for (;; fill()) {
            if (const auto message = take()) return *message;
        }
    }

private:
    void upgrade() {
        out_ =
            "GET / HTTP/1.1\r\nHost: 127.0.0.1\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
            "Sec-WebSocket-Key: AAECAwQFBgcICQoLDA0ODw==\r\nSec-WebSocket-Version: 13\r\n\r\n";
        flush();
        while (!in_.ends_with("\r\n\r\n")) fill();
        expect(in_.starts_with("HTTP/1.1 101"), "the upgrade was refused");
        in_.clear();
    }

    int fd_;
    bool websocket_;
    std::string in_, out_;
    size_t taken_ = 0;
};

/// One connection's side of the exchange.
class Caller {
public:
    Caller(Mode mode, int port, int number) : link(port, mode != Mode::tcp), mode_(mode), number_(number) {
        if (mode == Mode::game) link.queue(R"({"id":1,"cmd":"sys.guest"})", text_frame);
        request('E');
        link.flush();
    }

    /// Waits for the first answer, after which the server has finished setting the connection up.
    void settle() {
        if (mode_ == Mode::game) {
            const std::string reply(link.await_message());
            expect(reply.find(R"("ok":true)") != std::string::npos, "the login failed: " + reply);
        }
        check(link.await_message(), 'E');
    }

    long gold() const { return gold_; }

    void request(char kind) {
        if (mode_ == Mode::game) {
            dug_at_ = read_clock();
            link.queue(R"({"id":)" + std::to_string(++digs_ + 1) + R"(,"cmd":"dig"})", text_frame);
            return;
        }
        Payload payload{kind, number_, read_clock(), {}};
        payload.fill.fill(char('a' + number_ % 26));
        link.queue({reinterpret_cast<const char*>(&payload), sizeof payload}, binary_frame);
    }

    /// When the request that `message` answers was sent; nothing for another connection's broadcast.
    std::optional<double> check(std::string_view message, char kind) {
        if (mode_ == Mode::game) {
            if (message.find(R"({"gold":)" + std::to_string(++gold_) + "}") != message.npos) return dug_at_;
            throw std::runtime_error("a wrong reply to dig: " + std::string(message));
        }
        Payload payload{};
        expect(message.size() == sizeof payload, "a reply of the wrong size");
        std::memcpy(&payload, message.data(), sizeof payload);
        expect(payload.kind == kind && payload.fill.back() == 'a' + payload.sender % 26, "a damaged reply");
        if (payload.sender == number_) return payload.sent_at;
        expect(mode_ == Mode::broadcast, "another connection's reply");
        return {};
    }

    Link link;

private:
    Mode mode_;
    int number_;
    long digs_ = 0;
    long gold_ = 0;
    double dug_at_ = 0;
};

Mode parse_mode(std::string_view name) {
    constexpr std::array<std::string_view, 5> names{"tcp", "ws", "broadcast", "game", "guests"};
    const auto* found = std::find(names.begin(), names.end(), name);
    expect(found != names.end(), "the mode is one of tcp, ws, broadcast, game and guests");
    return Mode(found - names.begin());
}

/// All the connections.
class Crowd {
public:
    Crowd(Mode mode, int port, int size) {
        // Logins that arrive together share a commit.
        const int together = mode == Mode::game ? 50 : 1;
        callers.reserve(size_t(size));
        for (int i = 0, settled = 0; i < size; ++i) {
            epoll_event event{EPOLLIN, {.ptr = &callers.emplace_back(mode, port, i)}};
            checked(epoll_ctl(poller_, EPOLL_CTL_ADD, callers.back().link.fd(), &event), "epoll_ctl");
            if ((i + 1) % together != 0 && i + 1 != size) continue;
            while (settled <= i) callers[settled++].settle();
        }
    }

    /// Calls `use(caller, message)` for what arrives within that time, and sends what it has queued.
    void receive(int milliseconds, auto use) {
        const int count = epoll_wait(poller_, ready_.data(), int(ready_.size()), milliseconds);
        for (int i = 0; i < count; ++i) {
            Caller& caller = *static_cast<Caller*>(ready_[i].data.ptr);
            caller.link.fill();
            while (const auto message = caller.link.take()) use(caller, *message);
            caller.link.flush();
        }
    }

    std::vector<Caller> callers;

private:
    int poller_ = checked(epoll_create1(0), "epoll_create1");
    std::array<epoll_event, 256> ready_{};
};

double cpu_seconds(pid_t process) {
    clockid_t clock{};
    expect(clock_getcpuclockid(process, &clock) == 0, "there is no such server process");
    return read_clock(clock);
}

double resident_kib(pid_t process) {
    double size = 0, resident = 0;
    expect(bool(std::ifstream("/proc/" + std::to_string(process) + "/statm") >> size >> resident), "no server process");
    return resident * double(sysconf(_SC_PAGESIZE)) / 1024;
}

void report(std::vector<double>& round_trips, double delivered, double elapsed, double cpu) {
    expect(!round_trips.empty(), "no reply came");
    std::sort(round_trips.begin(), round_trips.end());
    std::printf("RESULT rate %.0f msgs/s\n", delivered / elapsed);
    std::printf("RESULT per_cpu %.0f msgs/cpu-s\n", delivered / cpu);
    std::printf("RESULT p99 %.1f us\n", round_trips[round_trips.size() * 99 / 100] * 1e6);
}

void run_guests(int port, pid_t server, int connections, int per_second, int seconds) {
    constexpr long cached_replies = 128, burst = 16;
    const double empty = resident_kib(server);
    Crowd crowd(Mode::game, port, connections);
    for (long sent = 0; sent < cached_replies; sent += burst) {
        for (Caller& caller : crowd.callers) {
            for (long k = 0; k < burst; ++k) caller.request('E');
            for (long k = 0; k < burst; ++k) caller.check(caller.link.await_message(), 'E');
        }
    }

    const long total = long{connections} * per_second * seconds, gold = crowd.callers.front().gold();
    const double start = read_clock(), cpu_before = cpu_seconds(server);
    const auto due = [&](long request) { return start + double(request) / connections / per_second; };
    std::vector<double> round_trips;
    for (long sent = 0; std::ssize(round_trips) < total;) {
        for (; sent < total && due(sent) <= read_clock(); ++sent) {
            crowd.callers[sent % connections].request('E');
            crowd.callers[sent % connections].link.flush();
        }
        crowd.receive(1, [&](Caller& caller, std::string_view message) {
            const long request = (caller.gold() - gold) * connections + (&caller - crowd.callers.data());
            caller.check(message, 'E');
            round_trips.push_back(read_clock() - due(request));
        });
        expect(read_clock() - start < seconds + 30, "a reply never came");
    }
    std::printf("RESULT memory %.2f KiB\n", (resident_kib(server) - empty) / connections);
    report(round_trips, double(total), read_clock() - start, cpu_seconds(server) - cpu_before);
}

void run(Mode mode, int port, pid_t server, int connections, int in_flight, int seconds) {
    if (mode == Mode::guests) return run_guests(port, server, connections, in_flight, seconds);
    Crowd crowd(mode, port, connections);
    const char kind = mode == Mode::broadcast ? 'B' : 'E';
    const double start = read_clock(), cpu_before = cpu_seconds(server);
    for (int i = 0; i < (mode == Mode::broadcast ? std::min(broadcasters, connections) : connections); ++i) {
        for (int k = 0; k < in_flight; ++k) crowd.callers[i].request(kind);
        crowd.callers[i].link.flush();
    }

    std::vector<double> round_trips;
    double delivered = 0;
    while (read_clock() - start < seconds) {
        crowd.receive(100, [&](Caller& caller, std::string_view message) {
            ++delivered;
            if (const auto sent_at = caller.check(message, kind)) {
                round_trips.push_back(read_clock() - *sent_at);
                caller.request(kind);
            }
        });
    }

    const double cpu = cpu_seconds(server) - cpu_before, elapsed = read_clock() - start;
    std::printf("RESULT cpu %.4f %%core\n", 100 * cpu / elapsed);
    if (in_flight > 0) report(round_trips, delivered, elapsed, cpu);
}

}  // namespace

int main(int argc, char** argv) try {
    expect(argc == 7, "usage: skyloom_load tcp|ws|broadcast|game|guests PORT SERVER_PID CONNECTIONS IN_FLIGHT SECONDS");
    run(parse_mode(argv[1]), std::stoi(argv[2]), std::stoi(argv[3]), std::stoi(argv[4]), std::stoi(argv[5]),
        std::min(std::stoi(argv[6]), longest_run_seconds));
} catch (const std::exception& error) {
    std::fprintf(stderr, "skyloom_load: %s\n", error.what());
    return 1;
}
