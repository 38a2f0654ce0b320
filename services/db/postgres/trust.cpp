#include "services/db/postgres/trust.h"

#include <openssl/x509.h>
#include <pwd.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <map>

#include "services/db/postgres/link.h"

namespace skyloom::db::postgres {

namespace {

std::string variable(const char* name) {
    const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): a server changes none
    return value != nullptr ? value : "";
}

/// From the URL, a service file and the environment. Only a connection gathers all three, and this one fails on its
/// last parameter before it reaches for the network.
std::map<std::string, std::string> settings_of(const std::string& url) {
    constexpr auto keys = std::to_array<const char*>({"dbname", "channel_binding", nullptr});
    const auto values = std::to_array<const char*>({url.c_str(), "invalid", nullptr});
    const std::unique_ptr<PGconn, Release> connection(PQconnectStartParams(keys.data(), values.data(), 1));
    const std::unique_ptr<PQconninfoOption, Release> options(PQconninfo(connection.get()));
    if (!options) throw std::bad_alloc();
    std::map<std::string, std::string> settings;
    for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
        if (option->val != nullptr) settings[option->keyword] = option->val;
    }
    return settings;
}

bool has_own_authorities() {
    std::string home = variable("HOME");
    passwd user{};
    passwd* found = nullptr;
    std::array<char, 4096> room{};
    if (home.empty() && getpwuid_r(geteuid(), &user, room.data(), room.size(), &found) == 0 && found != nullptr) {
        home = found->pw_dir;
    }
    return access((home + "/.postgresql/root.crt").c_str(), F_OK) == 0;
}

}  // namespace

std::vector<std::pair<std::string, std::string>> trust_parameters(const std::string& url) {
    std::map<std::string, std::string> settings = settings_of(url);
    const std::string& named = settings["sslrootcert"];
    if (named != "system" && (settings["sslmode"] != "verify-full" || !named.empty() || has_own_authorities()))
        return {};
    const std::string file = variable(X509_get_default_cert_file_env());
    // Anyone can have a certificate from a public authority, so the host's name is always checked.
    return {{"sslmode", "verify-full"}, {"sslrootcert", file.empty() ? X509_get_default_cert_file() : file}};
}

}  // namespace skyloom::db::postgres
