#include "services/db/postgres/link.h"

#include <poll.h>

#include <algorithm>
#include <cerrno>

#include "services/db/postgres/trust.h"

namespace skyloom::db::postgres {

namespace {

/// libpq's messages go on with advice for a terminal.
std::string first_line(std::string_view text) { return std::string(text.substr(0, text.find('\n'))); }

/// libpq's own complaints quote the URL. And it reads a password with a bare `/` or `@` as a host, a port or a
/// database's name, which its later errors would show.
bool is_well_formed(const std::string& url) {
    const std::unique_ptr<PQconninfoOption, Release> options(PQconninfoParse(url.c_str(), nullptr));
    if (!options) return false;
    for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
        const std::string_view key = option->keyword;
        const std::string_view value = option->val != nullptr ? option->val : "";
        if ((key == "host" || key == "dbname") && value.find('@') != std::string_view::npos) return false;
        if (key == "port" && value.find_first_not_of("0123456789,") != std::string_view::npos) return false;
    }
    return true;
}

}  // namespace

std::string first_value(const Result& result) { return PQgetvalue(result.get(), 0, 0); }

Link::Link(std::string url) : url_(std::move(url)) {
    if (is_well_formed(url_)) return;
    throw Error(
        "the URL is malformed (write postgresql://USER:PASSWORD@HOST:PORT/NAME, with %40 for an @ in the password, "
        "%2F for a / and %25 for a %)");
}

void Link::connect(Milliseconds patience) {
    const std::string seconds = std::to_string(std::max<std::int64_t>(patience / std::chrono::seconds(1), 2));
    // The URL overrides the keys before it. Keepalives are sent only while no sent byte is unacknowledged.
    std::vector<const char*> keys{"connect_timeout",  "keepalives_idle", "keepalives_interval", "tcp_user_timeout",
                                  "application_name", "dbname",          "client_encoding"};
    std::vector<const char*> values{seconds.c_str(), "30", "5", "75000", "skyloom", url_.c_str(), "UTF8"};
    const auto trust = trust_parameters(url_);
    for (const auto& [key, value] : trust) {
        keys.push_back(key.c_str());
        values.push_back(value.c_str());
    }
    keys.push_back(nullptr);
    values.push_back(nullptr);
    connection_.reset(PQconnectdbParams(keys.data(), values.data(), 1));
    if (PQstatus(connection_.get()) != CONNECTION_OK || PQsetnonblocking(connection_.get(), 1) != 0) {
        const std::string reason = first_line(PQerrorMessage(connection_.get()));
        close();
        throw Error("{}", reason);
    }
    PQsetNoticeReceiver(
        connection_.get(), [](void* /*context*/, const PGresult* /*notice*/) {}, nullptr);
}

PGconn* Link::get() const {
    if (!connection_) throw Error("the connection to PostgreSQL was lost");
    return connection_.get();
}

std::string Link::process_id(std::string_view first) {
    check(PQsendQuery(get(), fmt::format("{} SELECT pg_backend_pid()", first).c_str()));
    const Result result = finish();
    if (PQresultStatus(result.get()) != PGRES_TUPLES_OK) lose(first_line(PQresultErrorMessage(result.get())));
    return first_value(result);
}

void Link::check(int status) {
    if (status == 0) lose(first_line(PQerrorMessage(get())));
}

Result Link::next() {
    while (PQisBusy(get()) != 0) {
        const int unsent = PQflush(get());
        check(unsent < 0 ? 0 : 1);
        // Sending reads too, so the answer may be here already.
        if (PQisBusy(get()) == 0) break;
        pollfd socket{PQsocket(get()), static_cast<short>(unsent > 0 ? POLLIN | POLLOUT : POLLIN), 0};
        const int ready = poll(&socket, 1, patience_ == unlimited ? -1 : static_cast<int>(patience_.count()));
        if (ready == 0) lose(fmt::format("it gave no answer in {} ms", patience_.count()));
        if (ready < 0 && errno != EINTR) lose("cannot wait for it");
        check(PQconsumeInput(get()));
    }
    Result result(PQgetResult(get()));
    check(PQstatus(get()) == CONNECTION_OK ? 1 : 0);
    if (result && PQresultStatus(result.get()) == PGRES_FATAL_ERROR) {
        // Any other is libpq's own, or the server's last word, which it may say after it has committed.
        const char* severity = PQresultErrorField(result.get(), PG_DIAG_SEVERITY_NONLOCALIZED);
        if (severity == nullptr || std::string_view(severity) != "ERROR") {
            lose(first_line(PQresultErrorMessage(result.get())));
        }
    }
    return result;
}

Result Link::finish() {
    Result kept;
    while (Result result = next()) {
        if (!kept || PQresultStatus(kept.get()) != PGRES_FATAL_ERROR) kept = std::move(result);
    }
    return kept;
}

std::vector<Result> Link::finish_pipeline(std::size_t count) {
    std::vector<Result> results(count);
    for (Result& result : results) result = finish();
    next();
    check(PQexitPipelineMode(get()));
    return results;
}

void Link::lose(std::string_view reason) {
    close();
    throw Error("the connection to PostgreSQL was lost: {}", reason);
}

}  // namespace skyloom::db::postgres
