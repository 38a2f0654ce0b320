#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

#include "net/descriptor.h"
#include "services/db/commands/commands.h"
#include "services/db/postgres/dump.h"

namespace skyloom::db {

namespace {

namespace fs = std::filesystem;

void sync(const fs::path& path) {
    const net::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (fsync(file.get()) != 0) throw Error("{}", describe_error(errno));
}

void write_sqlite(Engine& engine, const std::string& file) {
    engine.run("VACUUM INTO ?", {file});
    Location(file, ".").open({.writes = false}, unlimited)->run("PRAGMA quick_check", {}, [](const Row& row) {
        if (row.bytes(0) != "ok") throw Error("it is damaged: {}", row.bytes(0));
    });
}

}  // namespace

void back_up(const Location& from, const fs::path& file) {
    std::unique_ptr<Engine> engine = from.open({.writes = false}, unlimited);
    if (exists(file)) throw Error("cannot write the backup {}: it exists (name a new file)", file.string());
    // The file gets its name only when it is complete.
    std::string partial = absolute(file).string() + ".partial-XXXXXX";
    try {
        if (!net::Descriptor(mkstemp(partial.data()))) throw Error("{}", describe_error(errno));
        if (from.dialect() == Dialect::sqlite) write_sqlite(*engine, partial);
        engine.reset();  // A connection pooler may have no second session for pg_dump.
#ifdef SKYLOOM_POSTGRESQL
        if (from.dialect() == Dialect::postgresql) postgres::dump(from.url(), partial);
#endif
        sync(partial);
        fs::rename(partial, file);
        sync(absolute(file).parent_path());
    } catch (const std::exception& error) {
        unlink(partial.c_str());
        throw Error("cannot write the backup {}: {}", file.string(), error.what());
    }
}

}  // namespace skyloom::db
