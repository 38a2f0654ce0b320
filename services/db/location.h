#pragma once

#include <filesystem>
#include <memory>

#include "framework/core/actor/settings.h"
#include "services/db/engine.h"

namespace skyloom::db {

/// A SQLite path or a PostgreSQL URL, as in the config key `database`. Any thread.
class Location {
public:
    /// A path is relative to `folder`.
    Location(const std::string& text, const std::filesystem::path& folder);

    Dialect dialect() const { return dialect_; }
    bool is_in_memory() const;
    /// Safe to log.
    const std::string& name() const { return name_; }

    /// PostgreSQL only. It may contain a password.
    const std::string& url() const { return url_; }

    /// Connects, and checks our schema. `limit` is for `Engine::set_limit`.
    std::unique_ptr<Engine> open(Access access, Milliseconds limit) const;

private:
    Dialect dialect_ = Dialect::sqlite;
    std::string url_;
    std::string name_;
    /// Copies share it.
    SchemaChanges schema_changes_ = std::make_shared<std::atomic<std::uint64_t>>();
};

Location location_in(const Settings& settings);

}  // namespace skyloom::db
