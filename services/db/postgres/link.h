#pragma once

#include <libpq-fe.h>

#include <memory>
#include <string>
#include <vector>

#include "services/db/engine.h"

namespace skyloom::db::postgres {

struct Release {
    void operator()(PGresult* result) const noexcept { PQclear(result); }
    void operator()(PGconn* connection) const noexcept { PQfinish(connection); }
    void operator()(PQconninfoOption* options) const noexcept { PQconninfoFree(options); }
};

using Result = std::unique_ptr<PGresult, Release>;

/// Of the first row, as text. Empty for NULL.
std::string first_value(const Result& result);

/// A libpq connection on which no wait is endless. It closes itself at any fault but the server's refusal of a
/// statement, and the server then rolls its transaction back. One thread at a time.
class Link {
public:
    /// Throws, without quoting it, at a URL that is malformed.
    explicit Link(std::string url);

    void connect(Milliseconds patience);
    void close() { connection_.reset(); }
    bool is_open() const { return connection_ != nullptr; }
    /// Throws if it is closed.
    PGconn* get() const;

    /// The id of the server's process that answers, after any statements in `first`.
    std::string process_id(std::string_view first = "");
    /// A pooler has made up the process's id that it gave at the start.
    bool is_pooled() { return process_id() != std::to_string(PQbackendPID(get())); }

    /// How long the server may stay silent while an answer is due.
    void set_patience(Milliseconds patience) { patience_ = patience; }

    /// Takes what a libpq function that sends has returned.
    void check(int status);
    /// As `PQgetResult`.
    Result next();
    /// Reads to the end of a request's results. Gives the first that is an error, or else the last.
    Result finish();
    /// Does so for each of the `count` requests that are left before a pipeline's sync, and ends the pipeline.
    std::vector<Result> finish_pipeline(std::size_t count);

private:
    [[noreturn]] void lose(std::string_view reason);

    std::string url_;
    std::unique_ptr<PGconn, Release> connection_;
    Milliseconds patience_ = unlimited;
};

}  // namespace skyloom::db::postgres
