#include "services/db/postgres/statements.h"

#include "services/db/postgres/sql.h"

namespace skyloom::db::postgres {

namespace {

constexpr std::size_t max_known_statements = 256;

std::string_view field_of(const Result& failure, int name) {
    const char* value = PQresultErrorField(failure.get(), name);
    return value != nullptr ? value : "";
}

}  // namespace

bool lacks_statement(const Result& failure) { return field_of(failure, PG_DIAG_SQLSTATE) == "26000"; }

void Statements::reset(bool has_own_session) {
    has_own_session_ = has_own_session;
    known_.clear();
    stale_ = false;
    ++generation_;
}

void Statements::refresh() {
    if (!stale_ && known_.size() < max_known_statements) return;
    if (has_own_session_) command("DEALLOCATE ALL");
    reset(has_own_session_);
}

const Statement& Statements::prepared(std::string_view sql, std::span<const Cell> parameters) {
    std::pair key(std::string(sql), signature_of(parameters));
    if (const auto found = known_.find(key); found != known_.end()) return found->second;

    Sql translated = translate(sql);
    if (translated.parameters != parameters.size()) {
        throw fault::parameter_count(translated.parameters, parameters.size());
    }
    Statement statement{.name = has_own_session_ ? fmt::format("s{}_{:x}", ++names_, id_) : "",
                        .text = std::move(translated.text),
                        .is_dml = translated.is_dml};
    // Between two round trips outside a transaction, a pooler could change the session.
    connection_.check(PQenterPipelineMode(connection_.get()));
    connection_.check(PQsendPrepare(connection_.get(), statement.name.c_str(), statement.text.c_str(),
                                    static_cast<int>(key.second.size()), key.second.data()));
    connection_.check(PQsendDescribePrepared(connection_.get(), statement.name.c_str()));
    connection_.check(PQpipelineSync(connection_.get()));
    std::vector<Result> results = connection_.finish_pipeline(2);
    checked(std::move(results[0]));
    const Result description = checked(std::move(results[1]));
    for (int index = 0; index < PQnparams(description.get()); ++index) {
        statement.types.push_back(PQparamtype(description.get(), index));
    }
    if (statement.types.size() != parameters.size()) throw Error("write each parameter as ?, not as $1");
    statement.rounded = find_rounded(description.get(), sql);
    return known_.emplace(std::move(key), std::move(statement)).first->second;
}

std::vector<bool> Statements::find_rounded(const PGresult* description, std::string_view sql) {
    std::vector<bool> rounded(static_cast<std::size_t>(PQnfields(description)));
    for (int column = 0; column < PQnfields(description); ++column) {
        if (!is_decimal(PQftype(description, column))) continue;
        const Oid table = PQftable(description, column);
        // For a plain table, pg_get_viewdef returns NULL.
        rounded[static_cast<std::size_t>(column)] =
            table == InvalidOid
                ? rounds_numbers(sql)
                : rounds_numbers(first_value(command(fmt::format("SELECT pg_get_viewdef({}::oid)", table))));
    }
    return rounded;
}

void Statements::send(const Statement& statement, const Parameters& parameters) {
    const auto count = static_cast<int>(parameters.values.size());
    connection_.check(
        has_own_session_
            ? PQsendQueryPrepared(connection_.get(), statement.name.c_str(), count, parameters.values.data(),
                                  parameters.sizes.data(), parameters.formats.data(), 0)
            : PQsendQueryParams(connection_.get(), statement.text.c_str(), count, statement.types.data(),
                                parameters.values.data(), parameters.sizes.data(), parameters.formats.data(), 0));
}

Result Statements::receive(const Statement& statement, const RowReader& read, bool with_flags) {
    connection_.check(PQsetSingleRowMode(connection_.get()));
    Result result = connection_.next();
    try {
        for (; PQresultStatus(result.get()) == PGRES_SINGLE_TUPLE; result = connection_.next()) {
            if (read) read_row(result.get(), statement.rounded, with_flags, read);
        }
    } catch (const std::exception&) {
        connection_.close();  // The rows may have no end.
        throw;
    }
    connection_.finish();
    stale_ = stale_ || !statement.is_dml;
    return result;
}

Result Statements::command(const std::string& sql) {
    connection_.check(PQsendQuery(connection_.get(), sql.c_str()));
    return checked(connection_.finish());
}

Result Statements::checked(Result result) {
    if (PQresultStatus(result.get()) != PGRES_FATAL_ERROR) return result;
    const auto field = [&](int name) { return field_of(result, name); };
    const std::string_view state = field(PG_DIAG_SQLSTATE);
    // A table may have changed under a prepared statement, or a function has deallocated it.
    stale_ =
        stale_ || state.starts_with("0A") || state.starts_with("42") || state == "22P02" || lacks_statement(result);
    // A session stays read-only even after its database becomes writable, and the URL may name another host.
    if (state == "25006") connection_.close();
    if (state == "57014" && limit_ != unlimited) throw fault::too_slow(limit_);
    if (state == "42601" && field(PG_DIAG_SOURCE_FUNCTION) == "exec_parse_message") throw fault::several_statements();
    // Another connection has changed the columns of the statement's result.
    const bool is_outdated = state == "0A000" && field(PG_DIAG_SOURCE_FUNCTION) == "RevalidateCachedQuery";
    if (is_outdated || state == "40001" || state == "40P01" || state == "55P03") {
        throw Conflict("a conflict with another transaction: {}", field(PG_DIAG_MESSAGE_PRIMARY));
    }
    throw Error("{}", field(PG_DIAG_MESSAGE_PRIMARY));
}

}  // namespace skyloom::db::postgres
