#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "net/send_queue.h"

struct ssl_st;
struct ssl_ctx_st;

namespace skyloom::net {

/// One end of a TLS stream: bytes in and bytes out, with no socket. One thread at a time.
class TlsSession {
public:
    enum class Status { open, ended, failed };

    /// Takes over `ssl`.
    explicit TlsSession(ssl_st* ssl);
    TlsSession(const TlsSession&) = delete;
    TlsSession& operator=(const TlsSession&) = delete;
    ~TlsSession();

    /// Holds bytes from the peer for the next `receive`.
    void feed(std::string_view bytes);
    /// Takes bytes from the peer, appends what they hold to `plain`, and any answer to `wire`.
    Status receive(std::string_view bytes, std::string& plain, SendQueue& wire);
    /// What is appended here waits for `encrypt`, so that many small writes make one record.
    SendQueue& outgoing() { return outgoing_; }
    /// Does nothing while a handshake is under way. False if it has failed.
    bool encrypt(SendQueue& wire);
    /// Tells the peer that nothing more will come.
    void finish(SendQueue& wire);

    bool established() const { return established_; }
    /// Whether the peer has said that nothing more will come.
    bool has_close_notify() const;
    /// How often the peer has changed its keys since the last call.
    std::size_t take_key_updates() { return std::exchange(key_updates_, 0); }
    /// Why it failed.
    const std::string& error() const { return error_; }

private:
    void collect(SendQueue& wire);
    void note_failure();

    ssl_st* ssl_;
    SendQueue outgoing_;
    std::string error_;
    std::size_t key_updates_ = 0;
    bool established_ = false;
    bool finished_ = false;
};

/// Certificates and settings for TLS 1.2 or later. Any thread. Its members throw an `Error` that names the file or
/// value at fault, and then change nothing. Sessions that have begun are not affected by a change.
class TlsContext {
public:
    /// PEM files: our certificate followed by its chain, and its key. Call it again to renew them.
    void set_certificate(const std::filesystem::path& certificate, const std::filesystem::path& key);
    /// A PEM file of authorities to trust, besides the system's.
    void trust(const std::filesystem::path& authorities);
    /// An OpenSSL cipher list, for TLS 1.2.
    void set_ciphers(const std::string& ciphers);

    std::unique_ptr<TlsSession> accept();
    /// The handshake fails unless the server has a trusted certificate for `host`, a name or an address.
    std::unique_ptr<TlsSession> connect(std::string host);

private:
    struct Config {
        std::filesystem::path certificate;
        std::filesystem::path key;
        std::filesystem::path authorities;
        std::string ciphers;
        /// Reading the system's authorities takes tens of milliseconds, which a server need not spend.
        bool trusts_system = false;
    };

    /// With the mutex held.
    void rebuild(const std::function<void(Config&)>& change);

    std::mutex mutex_;
    Config config_;
    std::shared_ptr<ssl_ctx_st> context_;
};

}  // namespace skyloom::net
