#include "net/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <array>

#include "framework/core/text/error.h"

namespace skyloom::net {

namespace {

namespace fs = std::filesystem;

constexpr std::size_t record_size = std::size_t{16} << 10;

/// Takes the cause of the last failure out of this thread's queue.
std::string take_reason() {
    const unsigned long code = ERR_get_error();
    ERR_clear_error();
    if (ERR_SYSTEM_ERROR(code)) return describe_error(ERR_GET_REASON(code));
    const char* reason = ERR_reason_error_string(code);
    return reason != nullptr ? reason : "unknown cause";
}

/// A memory BIO never shrinks. This frees an empty one's buffer, unless that is small.
void shrink(BIO* empty) {
    constexpr std::size_t max_kept = 2048;
    BUF_MEM* buffer = nullptr;
    BIO_get_mem_ptr(empty, &buffer);
    if (buffer->max <= max_kept) return;
    if (BUF_MEM* fresh = BUF_MEM_new()) BIO_set_mem_buf(empty, fresh, BIO_CLOSE);
}

void count_key_update(int is_sent, int /*version*/, int type, const void* bytes, std::size_t size, SSL* /*ssl*/,
                      void* count) {
    if (is_sent != 0 || type != SSL3_RT_HANDSHAKE || size == 0) return;
    if (*static_cast<const unsigned char*>(bytes) == SSL3_MT_KEY_UPDATE) ++*static_cast<std::size_t*>(count);
}

}  // namespace

TlsSession::TlsSession(ssl_st* ssl) : ssl_(ssl) {
    BIO* in = BIO_new(BIO_s_mem());
    BIO* out = BIO_new(BIO_s_mem());
    if (ssl == nullptr || in == nullptr || out == nullptr) {
        BIO_free(in);
        BIO_free(out);
        SSL_free(ssl);
        throw std::bad_alloc();
    }
    SSL_set_bio(ssl_, in, out);
    SSL_set_msg_callback(ssl_, count_key_update);
    SSL_set_msg_callback_arg(ssl_, &key_updates_);
}

TlsSession::~TlsSession() { SSL_free(ssl_); }

void TlsSession::feed(std::string_view bytes) {
    if (!bytes.empty() && BIO_write(SSL_get_rbio(ssl_), bytes.data(), static_cast<int>(bytes.size())) <= 0) {
        throw std::bad_alloc();
    }
}

TlsSession::Status TlsSession::receive(std::string_view bytes, std::string& plain, SendQueue& wire) {
    feed(bytes);
    ERR_clear_error();
    std::array<char, record_size> record;  // NOLINT(cppcoreguidelines-pro-type-member-init): only written to
    int size = 0;
    while ((size = SSL_read(ssl_, record.data(), record.size())) > 0) plain.append(record.data(), size);
    const int outcome = SSL_get_error(ssl_, size);
    established_ = established_ || SSL_is_init_finished(ssl_) != 0;
    collect(wire);
    if (BIO* in = SSL_get_rbio(ssl_); BIO_ctrl_pending(in) == 0) shrink(in);
    if (outcome == SSL_ERROR_WANT_READ) return Status::open;
    if (outcome == SSL_ERROR_ZERO_RETURN) return Status::ended;
    note_failure();
    return Status::failed;
}

// Even after the first handshake, part of a message such as a session ticket may have arrived, and SSL_write would ask
// for the rest. At any other time, a write to a memory BIO completes or fails for good.
bool TlsSession::encrypt(SendQueue& wire) {
    if (finished_ || outgoing_.empty() || SSL_is_init_finished(ssl_) == 0) return true;
    std::string record;
    while (!outgoing_.empty()) {
        std::array<std::string_view, 4> buffer;
        record.clear();
        for (const std::string_view piece : outgoing_.front(buffer))
            record += piece.substr(0, record_size - record.size());
        ERR_clear_error();
        if (SSL_write(ssl_, record.data(), static_cast<int>(record.size())) <= 0) {
            note_failure();
            return false;
        }
        outgoing_.drop(record.size());
        collect(wire);
    }
    return true;
}

void TlsSession::finish(SendQueue& wire) {
    if (SSL_is_init_finished(ssl_) == 0 || std::exchange(finished_, true)) return;
    SSL_shutdown(ssl_);
    collect(wire);
}

bool TlsSession::has_close_notify() const { return (SSL_get_shutdown(ssl_) & SSL_RECEIVED_SHUTDOWN) != 0; }

void TlsSession::collect(SendQueue& wire) {
    BIO* out = SSL_get_wbio(ssl_);
    char* bytes = nullptr;
    const long size = BIO_get_mem_data(out, &bytes);
    if (size <= 0) return;
    wire.append({bytes, static_cast<std::size_t>(size)});
    BIO_reset(out);
    if (outgoing_.size() < record_size) shrink(out);
}

void TlsSession::note_failure() {
    finished_ = true;
    const std::string reason = take_reason();
    const long verdict = SSL_get_verify_result(ssl_);
    if (verdict == X509_V_OK) {
        error_ = "TLS failed: " + reason;
        return;
    }
    const bool wrong_host = verdict == X509_V_ERR_HOSTNAME_MISMATCH || verdict == X509_V_ERR_IP_ADDRESS_MISMATCH;
    error_ = fmt::format("the server's certificate is refused: {}{}", X509_verify_cert_error_string(verdict),
                         wrong_host ? "" : " (the config key tls_ca names a private authority)");
}

void TlsContext::set_certificate(const fs::path& certificate, const fs::path& key) {
    const std::lock_guard lock(mutex_);
    rebuild([&](Config& config) {
        config.certificate = certificate;
        config.key = key;
    });
}

void TlsContext::trust(const fs::path& authorities) {
    const std::lock_guard lock(mutex_);
    rebuild([&](Config& config) { config.authorities = authorities; });
}

void TlsContext::set_ciphers(const std::string& ciphers) {
    const std::lock_guard lock(mutex_);
    rebuild([&](Config& config) { config.ciphers = ciphers; });
}

// OpenSSL does not let a context change while sessions use it, so each change makes another.
void TlsContext::rebuild(const std::function<void(Config&)>& change) {
    Config config = config_;
    change(config);
    ERR_clear_error();
    std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_method()), SSL_CTX_free);
    SSL_CTX* raw = context.get();
    if (raw == nullptr) throw Error("cannot set up TLS: {}", take_reason());
    // The system's openssl.cnf may ask for more.
    const long oldest = std::max<long>(SSL_CTX_get_min_proto_version(raw), TLS1_2_VERSION);
    if (SSL_CTX_set_min_proto_version(raw, oldest) != 1 ||
        (config.trusts_system && SSL_CTX_set_default_verify_paths(raw) != 1)) {
        throw Error("cannot set up TLS: {}", take_reason());
    }
    SSL_CTX_set_options(raw, SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_mode(raw, SSL_MODE_RELEASE_BUFFERS);
    // Otherwise a key with a passphrase would block the thread at a prompt.
    SSL_CTX_set_default_passwd_cb(raw, [](char*, int, int, void*) { return -1; });

    if (!config.certificate.empty()) {
        if (SSL_CTX_use_certificate_chain_file(raw, config.certificate.c_str()) != 1) {
            throw Error("cannot load the TLS certificate {}: {}", config.certificate.string(), take_reason());
        }
        if (SSL_CTX_use_PrivateKey_file(raw, config.key.c_str(), SSL_FILETYPE_PEM) != 1 ||
            SSL_CTX_check_private_key(raw) != 1) {
            throw Error("cannot load the TLS key {}: {} (it must be the certificate's, in PEM, with no passphrase)",
                        config.key.string(), take_reason());
        }
    }
    if (!config.authorities.empty() && SSL_CTX_load_verify_file(raw, config.authorities.c_str()) != 1) {
        throw Error("cannot load the TLS authorities {}: {}", config.authorities.string(), take_reason());
    }
    if (!config.ciphers.empty() && SSL_CTX_set_cipher_list(raw, config.ciphers.c_str()) != 1) {
        throw Error("cannot use the TLS ciphers \"{}\": {}", config.ciphers, take_reason());
    }
    config_ = std::move(config);
    context_ = std::move(context);
}

std::unique_ptr<TlsSession> TlsContext::accept() {
    const std::lock_guard lock(mutex_);
    if (config_.certificate.empty()) throw Error("a TLS server needs a certificate and its key");
    SSL* ssl = SSL_new(context_.get());
    auto session = std::make_unique<TlsSession>(ssl);
    SSL_set_accept_state(ssl);
    return session;
}

std::unique_ptr<TlsSession> TlsContext::connect(std::string host) {
    // Certificates and SNI omit a name's trailing dot. To OpenSSL, a leading dot matches any subdomain.
    if (host.ends_with('.')) host.pop_back();
    if (host.empty() || host.starts_with('.') || host.find('\0') != std::string::npos) {
        throw Error("TLS needs the name of the server");
    }
    const std::lock_guard lock(mutex_);
    if (!config_.trusts_system) rebuild([](Config& config) { config.trusts_system = true; });
    ERR_clear_error();
    SSL* ssl = SSL_new(context_.get());
    auto session = std::make_unique<TlsSession>(ssl);
    SSL_set_connect_state(ssl);
    SSL_set_verify(ssl, SSL_VERIFY_PEER, nullptr);
    SSL_set_hostflags(ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    const bool is_address = X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), host.c_str()) == 1;
    if (!is_address && (SSL_set1_host(ssl, host.c_str()) != 1 || SSL_set_tlsext_host_name(ssl, host.c_str()) != 1)) {
        throw Error("cannot ask for the TLS server \"{}\": {}", host, take_reason());
    }
    return session;
}

}  // namespace skyloom::net
