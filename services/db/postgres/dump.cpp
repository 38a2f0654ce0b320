#include "services/db/postgres/dump.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <iomanip>
#include <sstream>

#include "services/db/postgres/connection.h"

namespace skyloom::db::postgres {

namespace {

/// pg_dump keeps settings and prepared statements in its session, and would leave them to a pool's other clients.
bool is_transaction_pooled(const std::string& url) {
    constexpr Milliseconds timeout{5000};
    constexpr int attempts = 8;
    Connection first(url), second(url);
    first.connect(timeout);
    if (!first.is_pooled()) return false;
    const std::string own = first.process_id();
    first.set_timeout(timeout);
    second.set_timeout(timeout);
    try {
        second.connect(timeout);
        // A pool that reuses the last session hands ours to the second client. So does a round-robin pool of one
        // session; a larger one never hands us the same session twice in a row.
        for (int attempt = 0; attempt < attempts; ++attempt) {
            if (second.process_id("BEGIN;") == own) return true;
            const bool is_kept = first.process_id() == own;
            second.process_id("ROLLBACK;");
            const std::string next = first.process_id();
            if (!is_kept || next != own || first.process_id() != own) return true;
        }
        return false;
    } catch (const Error&) {
        // A full pool has no session for the second client, and one in session mode has ours ready.
        return !first.is_open() || first.process_id() != own;
    }
}

}  // namespace

void dump(const std::string& url, const std::string& file) {
    const std::unique_ptr<PQconninfoOption, Release> options(PQconninfoParse(url.c_str(), nullptr));
    if (!options) throw Error("the URL is malformed");
    std::ostringstream database;
    for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
        if (option->val == nullptr) continue;
        // Other users can read a command line.
        if (std::string_view(option->keyword) == "password") {
            setenv("PGPASSWORD", option->val, 1);  // NOLINT(concurrency-mt-unsafe): the command has one thread
        } else if (std::string_view(option->dispchar) == "*") {
            throw Error("other users could read the URL's {} (put it in ~/.pg_service.conf)", option->keyword);
        } else {
            database << option->keyword << '=' << std::quoted(option->val, '\'') << ' ';
        }
    }
    for (const auto& [key, value] : tls_parameters(url)) database << key << '=' << std::quoted(value, '\'') << ' ';
    if (is_transaction_pooled(url)) {
        throw Error("pg_dump cannot work through a pooler in transaction mode (give --database the server's own URL)");
    }
    std::vector<std::string> words{"pg_dump", "--format=custom", "--no-password", "--file=" + file,
                                   "--dbname=" + database.str()};
    std::vector<char*> arguments(words.size() + 1);
    for (std::size_t index = 0; index < words.size(); ++index) arguments[index] = words[index].data();

    pid_t child = 0;
    if (const int error = posix_spawnp(&child, "pg_dump", nullptr, nullptr, arguments.data(), environ)) {
        throw Error("cannot run pg_dump: {} (install postgresql-client)", describe_error(error));
    }
    int status = 0;
    if (waitpid(child, &status, 0) != child || status != 0) throw Error("pg_dump failed");
}

}  // namespace skyloom::db::postgres
