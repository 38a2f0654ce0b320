#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "framework/core/actor/settings.h"
#include "services/db/engine.h"

namespace skyloom::db {

/// Which database is meant, as the config key `database` says it. Any thread.
class Location {
public:
    /// A path is relative to `folder`.
    Location(const std::string& text, const std::filesystem::path& folder);

    Dialect dialect() const { return dialect_; }
    bool is_in_memory() const;
    /// Holds no secret.
    const std::string& name() const { return name_; }

    /// Of a PostgreSQL database. It may hold a password.
    const std::string& url() const { return url_; }

    /// Connects, and checks our schema. `limit` is for `Engine::set_limit`.
    std::unique_ptr<Engine> open(Access access, Milliseconds limit) const;

private:
    Dialect dialect_ = Dialect::sqlite;
    std::string url_;
    std::string name_;
};

/// The database that a config names.
Location location_in(const Settings& settings);

}  // namespace skyloom::db
