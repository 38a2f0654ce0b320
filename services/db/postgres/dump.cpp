#include "services/db/postgres/dump.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <iomanip>
#include <sstream>

#include "framework/core/text/error.h"
#include "services/db/postgres/link.h"
#include "services/db/postgres/trust.h"

namespace skyloom::db::postgres {

namespace {

/// pg_dump keeps settings and prepared statements in its session, and would leave them to a pool's other clients.
bool changes_sessions(const std::string& url) {
    constexpr Milliseconds patience{5000};
    constexpr int rounds = 8;
    Link first(url), second(url);
    first.connect(patience);
    if (!first.is_pooled()) return false;
    const std::string own = first.process_id();
    first.set_patience(patience);
    second.set_patience(patience);
    try {
        second.connect(patience);
        // A pool that gives out the session last used gives the second client ours. One that takes them in turn does
        // that too if it has one, and otherwise never gives us the same twice running.
        for (int round = 0; round < rounds; ++round) {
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
    for (const auto& [key, value] : trust_parameters(url)) database << key << '=' << std::quoted(value, '\'') << ' ';
    if (changes_sessions(url)) {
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
