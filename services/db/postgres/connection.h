#pragma once

#include <libpq-fe.h>

#include <memory>

#include "services/db/engine.h"

namespace skyloom::db::postgres {

struct Release {
    void operator()(PGresult* result) const noexcept { PQclear(result); }
    void operator()(PGconn* connection) const noexcept { PQfinish(connection); }
    void operator()(PQconninfoOption* options) const noexcept { PQconninfoFree(options); }
};

using Result = std::unique_ptr<PGresult, Release>;

/// Returns the first column of the first row as text, or "" for NULL.
std::string first_value(const Result& result);

/// Returns the libpq parameters to add after the URL's, so that `sslmode=verify-full` trusts the system's certificate
/// authorities unless the user has named others. libpq supports those only from version 16.
std::vector<std::pair<std::string, std::string>> tls_parameters(const std::string& url);

/// A libpq connection with a timeout on each wait. It closes itself on any error except a rejected
/// statement, and the server then rolls its transaction back. One thread at a time.
class Connection {
public:
    /// Throws if the URL is malformed. The error does not quote it.
    explicit Connection(std::string url);

    void connect(Milliseconds timeout);
    void close() { handle_.reset(); }
    bool is_open() const { return handle_ != nullptr; }
    /// Throws if it is closed.
    PGconn* get() const;

    /// Runs any statements in `first`, and returns the id of the server process that answered.
    std::string process_id(std::string_view first = "");
    /// A connection pooler reports a made-up process id at login.
    bool is_pooled() { return process_id() != std::to_string(PQbackendPID(get())); }

    /// How long the server may stay silent while an answer is due.
    void set_timeout(Milliseconds timeout) { timeout_ = timeout; }

    /// Checks the result of one of libpq's send functions.
    void check(int status);
    /// As `PQgetResult`.
    Result next();
    /// Reads all of a request's results. Returns the first error, or else the last result.
    Result finish();
    /// Calls `finish` for the `count` requests that are left before a pipeline's sync, and ends the pipeline.
    std::vector<Result> finish_pipeline(std::size_t count);

private:
    [[noreturn]] void fail(std::string_view reason);

    std::string url_;
    std::unique_ptr<PGconn, Release> handle_;
    Milliseconds timeout_ = unlimited;
};

}  // namespace skyloom::db::postgres
