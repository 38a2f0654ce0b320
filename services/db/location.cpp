#include "services/db/location.h"

#include "services/db/postgres/postgres_engine.h"
#include "services/db/restore_check.h"
#include "services/db/schema.h"
#include "services/db/sqlite/files.h"
#include "services/db/sqlite/logs.h"
#include "services/db/sqlite/sqlite_engine.h"

namespace skyloom::db {

Location::Location(const std::string& text, const std::filesystem::path& folder) {
    if (text.starts_with("postgresql:") || text.starts_with("postgres:") || text.find("://") != std::string::npos) {
        dialect_ = Dialect::postgresql;
        url_ = text;
        name_ = text.substr(0, text.find(':')) + "://...";
    } else if (text.empty() || text.find("dbname=") != std::string::npos || text.starts_with("host=")) {
        // libpq's other way to name a database would make a new file, with any password in its name.
        throw Error("a database is a SQLite file, or a URL such as postgresql://USER:PASSWORD@HOST:PORT/NAME, not {}",
                    text.empty() ? "an empty name" : "a list of libpq's keywords");
    } else {
        name_ = is_memory_path(text) ? text : absolute(folder / text).string();
    }
}

bool Location::is_in_memory() const { return is_memory_path(name_); }

std::unique_ptr<Engine> Location::open(Access access, Milliseconds limit) const {
    try {
        std::unique_ptr<Engine> engine;
        const bool is_file = dialect_ == Dialect::sqlite && !is_in_memory();
        if (is_file) check_logs(name_);
        // Read first, because opening the file for writing changes its journal mode.
        const bool is_backup = is_file && access.writes && is_in_rollback_mode(name_);
        if (dialect_ == Dialect::sqlite) {
            engine = open_sqlite(name_, access, limit);
        } else if (url_.starts_with("postgresql://") || url_.starts_with("postgres://")) {
#ifdef SKYLOOM_POSTGRESQL
            engine = open_postgres(url_, access, limit, schema_changes_);
#else
            throw Error("this build has no PostgreSQL (install libpq-dev, and build with -DSKYLOOM_POSTGRESQL=ON)");
#endif
        } else {
            throw Error("a database is a SQLite file, or a URL that starts with postgresql://");
        }
        engine->set_limit(unlimited);
        access.writes ? update_schema(*engine) : check_schema(*engine);
        if (access.writes && is_file) {
            check_restore_on_open(*engine, identity_of(name_), is_backup);
        } else if (access.writes && dialect_ == Dialect::postgresql) {
            check_restore_on_open(*engine);
        }
        engine->set_limit(limit);
        return engine;
    } catch (const Error& error) {
        throw Error("cannot open the database {}: {}", name_, error.what());
    }
}

Location location_in(const Settings& settings) {
    if (const auto typo = settings.state(&NodeState::misspelt_database_key); typo && !settings.find("database")) {
        throw Error(R"(the config has "{}" and no "database" (correct it, or add database = "game.db"))", *typo);
    }
    return {settings.text("database", "game.db"), settings.folder()};
}

}  // namespace skyloom::db
