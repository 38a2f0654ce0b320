#include "services/db/postgres/connection.h"

#include <openssl/x509.h>
#include <poll.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <map>

namespace skyloom::db::postgres {

namespace {

/// libpq's messages continue with advice for a terminal.
std::string first_line(std::string_view text) { return std::string(text.substr(0, text.find('\n'))); }

/// Takes ownership of the list, and returns the options that are set.
std::map<std::string, std::string> take_options(PQconninfoOption* list) {
    const std::unique_ptr<PQconninfoOption, Release> owner(list);
    if (!owner) throw std::bad_alloc();
    std::map<std::string, std::string> options;
    for (; list->keyword != nullptr; ++list) {
        if (list->val != nullptr) options[list->keyword] = list->val;
    }
    return options;
}

/// Checked here because libpq's errors quote the URL. It also reads a password with a bare `/` or `@` as a host, a
/// port or a database's name, which its later errors would show.
bool is_well_formed(const std::string& url) {
    PQconninfoOption* parsed = PQconninfoParse(url.c_str(), nullptr);
    if (parsed == nullptr) return false;
    auto options = take_options(parsed);
    return (options["host"] + options["dbname"]).find('@') == std::string::npos &&
           options["port"].find_first_not_of("0123456789,") == std::string::npos;
}

std::string environment(const char* name) {
    const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): a server changes none
    return value != nullptr ? value : "";
}

bool has_own_root_certificates() {
    std::string home = environment("HOME");
    passwd user{};
    passwd* found = nullptr;
    std::array<char, 4096> buffer{};
    if (home.empty() && getpwuid_r(geteuid(), &user, buffer.data(), buffer.size(), &found) == 0 && found != nullptr) {
        home = found->pw_dir;
    }
    return access((home + "/.postgresql/root.crt").c_str(), F_OK) == 0;
}

}  // namespace

std::vector<std::pair<std::string, std::string>> tls_parameters(const std::string& url) {
    // Only a connection merges the URL, a service file and the environment. This one fails on its last parameter,
    // before it uses the network.
    constexpr auto keys = std::to_array<const char*>({"dbname", "channel_binding", nullptr});
    const auto values = std::to_array<const char*>({url.c_str(), "invalid", nullptr});
    const std::unique_ptr<PGconn, Release> probe(PQconnectStartParams(keys.data(), values.data(), 1));
    auto options = take_options(PQconninfo(probe.get()));
    const std::string& named = options["sslrootcert"];
    if (named != "system" && (options["sslmode"] != "verify-full" || !named.empty() || has_own_root_certificates()))
        return {};
    const std::string file = environment(X509_get_default_cert_file_env());
    // Anyone can get a certificate from a public authority, so the host's name is always checked.
    return {{"sslmode", "verify-full"}, {"sslrootcert", file.empty() ? X509_get_default_cert_file() : file}};
}

std::string first_value(const Result& result) { return PQgetvalue(result.get(), 0, 0); }

Connection::Connection(std::string url) : url_(std::move(url)) {
    if (is_well_formed(url_)) return;
    throw Error(
        "the URL is malformed (write postgresql://USER:PASSWORD@HOST:PORT/NAME, with %40 for an @ in the password, "
        "%2F for a / and %25 for a %)");
}

void Connection::connect(Milliseconds timeout) {
    const std::string seconds = std::to_string(std::max<std::int64_t>(timeout / std::chrono::seconds(1), 2));
    // The URL overrides the keys before it. Keepalives are sent only while no sent byte is unacknowledged.
    std::vector<const char*> keys{"connect_timeout",  "keepalives_idle", "keepalives_interval", "tcp_user_timeout",
                                  "application_name", "dbname",          "client_encoding"};
    std::vector<const char*> values{seconds.c_str(), "30", "5", "75000", "skyloom", url_.c_str(), "UTF8"};
    const auto tls = tls_parameters(url_);
    for (const auto& [key, value] : tls) {
        keys.push_back(key.c_str());
        values.push_back(value.c_str());
    }
    keys.push_back(nullptr);
    values.push_back(nullptr);
    handle_.reset(PQconnectdbParams(keys.data(), values.data(), 1));
    if (PQstatus(handle_.get()) != CONNECTION_OK || PQsetnonblocking(handle_.get(), 1) != 0) {
        const std::string reason = first_line(PQerrorMessage(handle_.get()));
        close();
        throw Error("{}", reason);
    }
    PQsetNoticeReceiver(
        handle_.get(), [](void* /*context*/, const PGresult* /*notice*/) {}, nullptr);
}

PGconn* Connection::get() const {
    if (!handle_) throw Error("the connection to PostgreSQL was lost");
    return handle_.get();
}

std::string Connection::process_id(std::string_view first) {
    check(PQsendQuery(get(), fmt::format("{} SELECT pg_backend_pid()", first).c_str()));
    const Result result = finish();
    if (PQresultStatus(result.get()) != PGRES_TUPLES_OK) fail(first_line(PQresultErrorMessage(result.get())));
    return first_value(result);
}

void Connection::check(int status) {
    if (status == 0) fail(first_line(PQerrorMessage(get())));
}

Result Connection::next() {
    while (PQisBusy(get()) != 0) {
        const int unsent = PQflush(get());
        check(unsent < 0 ? 0 : 1);
        // PQflush also reads, so the answer may be here already.
        if (PQisBusy(get()) == 0) break;
        pollfd socket{PQsocket(get()), static_cast<short>(unsent > 0 ? POLLIN | POLLOUT : POLLIN), 0};
        const int ready = poll(&socket, 1, timeout_ == unlimited ? -1 : static_cast<int>(timeout_.count()));
        if (ready == 0) fail(fmt::format("it gave no answer in {} ms", timeout_.count()));
        if (ready < 0 && errno != EINTR) fail("cannot wait for it");
        check(PQconsumeInput(get()));
    }
    Result result(PQgetResult(get()));
    check(PQstatus(get()) == CONNECTION_OK ? 1 : 0);
    if (result && PQresultStatus(result.get()) == PGRES_FATAL_ERROR) {
        // Any other severity is libpq's own error, or the server's final one, which may come after a commit.
        const char* severity = PQresultErrorField(result.get(), PG_DIAG_SEVERITY_NONLOCALIZED);
        if (severity == nullptr || std::string_view(severity) != "ERROR") {
            fail(first_line(PQresultErrorMessage(result.get())));
        }
    }
    return result;
}

Result Connection::finish() {
    Result kept;
    while (Result result = next()) {
        if (!kept || PQresultStatus(kept.get()) != PGRES_FATAL_ERROR) kept = std::move(result);
    }
    return kept;
}

std::vector<Result> Connection::finish_pipeline(std::size_t count) {
    std::vector<Result> results(count);
    for (Result& result : results) result = finish();
    next();
    check(PQexitPipelineMode(get()));
    return results;
}

void Connection::fail(std::string_view reason) {
    close();
    throw Error("the connection to PostgreSQL was lost: {}", reason);
}

}  // namespace skyloom::db::postgres
