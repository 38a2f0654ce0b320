#include "services/db/engine.h"

#include "framework/core/error.h"
#include "services/db/sqlite_engine.h"

namespace skyloom::db {

namespace {

void migrate(Engine& engine) {
    const auto migrations = engine.migrations();
    engine.control(Engine::Control::begin_writing);
    engine.run("CREATE TABLE IF NOT EXISTS skyloom_schema (version INTEGER NOT NULL PRIMARY KEY)");
    std::size_t version = 0;
    engine.run("SELECT coalesce(max(version), 0) FROM skyloom_schema", {},
               [&](const Row& row) { version = static_cast<std::size_t>(row.integer(0)); });
    if (version > migrations.size()) {
        throw Error("its schema has version {}, and this Skyloom knows only up to {} (run a newer Skyloom)", version,
                    migrations.size());
    }
    while (version < migrations.size()) {
        for (const std::string_view statement : migrations[version++]) engine.run(statement);
        engine.run("INSERT INTO skyloom_schema (version) VALUES (?)", {static_cast<std::int64_t>(version)});
    }
    engine.control(Engine::Control::commit);
}

}  // namespace

std::int64_t Row::integer(std::size_t column) const {
    if (const auto* value = std::get_if<std::int64_t>(&cells[column])) return *value;
    throw Error("the column {} does not hold an integer", names[column]);
}

std::unique_ptr<Engine> open_engine(const std::string& location, const std::filesystem::path& folder) {
    // The rest of a URL may hold a password, so only its scheme is shown.
    if (const std::size_t scheme = location.find("://"); scheme != std::string::npos) {
        throw Error(R"(cannot open the database: {}:// URLs are not supported (set "database" to a SQLite file))",
                    location.substr(0, scheme));
    }
    const std::string path = location == sqlite_in_memory ? location : absolute(folder / location).string();
    try {
        std::unique_ptr<Engine> engine = open_sqlite(path);
        migrate(*engine);
        return engine;
    } catch (const Error& error) {
        throw Error("cannot open the database {}: {}", path, error.what());
    }
}

}  // namespace skyloom::db
