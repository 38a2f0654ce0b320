#include "net/descriptor_transport.h"

#include <linux/sockios.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <array>
#include <atomic>
#include <climits>

namespace skyloom::net {

namespace {

Transfer outcome(ssize_t result) {
    if (result >= 0) return {.size = static_cast<std::size_t>(result), .ended = result == 0};
    return {.error = errno == EAGAIN || errno == EINTR ? 0 : errno};
}

// libc's recv and send are cancellation points, which costs each call two atomic operations.
class SocketTransport final : public Transport {
public:
    SocketTransport(SocketThread& thread, Descriptor socket) : socket_(thread, std::move(socket)) {}

    Transfer read(std::span<char> buffer) override {
        return outcome(::syscall(SYS_recvfrom, socket_.get(), buffer.data(), buffer.size(), 0, nullptr, nullptr));
    }

    Transfer write(std::span<const std::string_view> pieces) override {
        if (pieces.size() == 1)
            return outcome(
                ::syscall(SYS_sendto, socket_.get(), pieces[0].data(), pieces[0].size(), MSG_NOSIGNAL, nullptr, 0));
        std::array<iovec, 16> vectors{};
        msghdr message{.msg_iov = vectors.data(), .msg_iovlen = std::min(pieces.size(), vectors.size())};
        for (std::size_t i = 0; i < message.msg_iovlen; ++i) {
            vectors[i] = {const_cast<char*>(pieces[i].data()), pieces[i].size()};
        }
        return outcome(::sendmsg(socket_.get(), &message, MSG_NOSIGNAL));
    }

    int watch(Watcher& watcher, Readiness wanted) override { return socket_.watch(watcher, wanted); }
    void set_patient(bool is_patient) override { socket_.set_patient(is_patient); }
    void end_output() override { ::shutdown(socket_.get(), SHUT_WR); }

    std::size_t in_flight() const override {
        int size = 0;
        ::ioctl(socket_.get(), SIOCOUTQ, &size);
        return static_cast<std::size_t>(size);
    }

private:
    WatchedDescriptor socket_;
};

class FileTransport final : public Transport {
public:
    FileTransport(SocketThread& thread, Descriptor file) : thread_(thread), file_(thread, std::move(file)) {}

    Transfer read(std::span<char> buffer) override {
        return is_ready(POLLIN) ? outcome(::read(file_.get(), buffer.data(), buffer.size())) : Transfer{};
    }

    Transfer write(std::span<const std::string_view> pieces) override {
        // A pipe that is ready has space for this much.
        const std::string_view bytes = pieces[0].substr(0, PIPE_BUF);
        return is_ready(POLLOUT) ? outcome(::write(file_.get(), bytes.data(), bytes.size())) : Transfer{};
    }

    int watch(Watcher& watcher, Readiness wanted) override {
        if (const int error = file_.watch(watcher, wanted); error != EPERM) return error;
        if (!reading_->exchange(wanted.read) && wanted.read) keep_reading(thread_, reading_, watcher);
        return 0;
    }

    void end_output() override {}
    std::size_t in_flight() const override { return 0; }

private:
    bool is_ready(short events) const {
        pollfd entry{.fd = file_.get(), .events = events};
        return ::poll(&entry, 1, 0) == 1;
    }

    /// epoll refuses regular files, which are always ready, so a task reads in a loop.
    static void keep_reading(Loop& loop, const std::weak_ptr<std::atomic<bool>>& wanted, Watcher& watcher) {
        loop.post([&loop, wanted, &watcher] {
            const auto reading = wanted.lock();
            if (!reading || !*reading) return;
            watcher.on_ready({.read = true});
            keep_reading(loop, wanted, watcher);
        });
    }

    SocketThread& thread_;
    WatchedDescriptor file_;
    std::shared_ptr<std::atomic<bool>> reading_ = std::make_shared<std::atomic<bool>>(false);
};

}  // namespace

std::unique_ptr<Transport> socket_transport(SocketThread& thread, Descriptor socket) {
    return std::make_unique<SocketTransport>(thread, std::move(socket));
}

std::unique_ptr<Transport> file_transport(SocketThread& thread, Descriptor file) {
    return std::make_unique<FileTransport>(thread, std::move(file));
}

}  // namespace skyloom::net
