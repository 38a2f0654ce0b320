#include "services/skynet/drivers/mysql_session.h"

#include <errmsg.h>
#include <ma_pvio.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "framework/core/actor/message.h"
#include "framework/core/text/error.h"

namespace skyloom::drivers {

namespace {

/// Those that Skynet's driver asks for. They decide what `affected_rows` counts, and which idle timeout applies.
constexpr unsigned long client_flags =
    CLIENT_FOUND_ROWS | CLIENT_IGNORE_SPACE | CLIENT_INTERACTIVE | CLIENT_MULTI_STATEMENTS;
/// The library always names a character set when it logs in.
constexpr const char* use_servers_charset =
    "SET character_set_client = DEFAULT, character_set_results = DEFAULT, collation_connection = DEFAULT";
/// For the library's coroutine, on which a login loads plugins and runs OpenSSL.
constexpr std::size_t stack_size = std::size_t{256} << 10;
constexpr std::size_t longest_packet = 0xffffff;
constexpr std::size_t largest_kept_buffer = std::size_t{512} << 10;

ssize_t take_input(MARIADB_PVIO* transport, uchar* buffer, std::size_t size) {
    auto& unread = *static_cast<std::string_view*>(transport->data);
    if (unread.empty()) {
        errno = EAGAIN;
        return -1;
    }
    size = unread.copy(reinterpret_cast<char*>(buffer), size);
    unread.remove_prefix(size);
    return static_cast<ssize_t>(size);
}

ssize_t discard_output(MARIADB_PVIO* /*transport*/, const uchar* /*bytes*/, std::size_t size) {
    return static_cast<ssize_t>(size);
}

constexpr PVIO_METHODS memory_transport{
    .read = take_input, .async_read = take_input, .write = discard_output, .async_write = discard_output};

template <std::size_t size>
std::array<char, size> little_endian(std::uint64_t value) {
    std::array<char, size> bytes{};
    for (char& byte : bytes) byte = static_cast<char>(std::exchange(value, value >> 8U));
    return bytes;
}

}  // namespace

MysqlSession::MysqlSession(Login login) : login_(std::move(login)) {
    if (!mysql_ || mysql_options(handle(), MYSQL_OPT_NONBLOCK, &stack_size) != 0) throw std::bad_alloc();
    // With this on, a server could ask for any of our files.
    const unsigned local_files = 0;
    mysql_options(handle(), MYSQL_OPT_LOCAL_INFILE, &local_files);
    // Connector/C 3.4 would start TLS, which cannot follow the socket to its new owner.
    const my_bool tls = 0;
    mysql_options(handle(), MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &tls);
    if (login_.charset.empty()) {
        mysql_options(handle(), MYSQL_INIT_COMMAND, use_servers_charset);
    } else if (mariadb_get_charset_by_name(login_.charset.c_str()) != nullptr) {
        mysql_options(handle(), MYSQL_SET_CHARSET_NAME, login_.charset.c_str());
    } else {
        throw Error("there is no charset \"{}\"", login_.charset);
    }
}

MysqlSession::~MysqlSession() {
    abandon_call();
    free_rows();
    // A statement that outlives its connection is freed without telling the server.
    mysql_.reset();
}

// A call is resumed only when what it waits for has come. It may be on another thread by then, and must not have to
// look at the `errno` of the one that it began on.
template <typename Value, typename Handle, typename... Arguments>
bool MysqlSession::run(Value& value, Handle* handle, int (*start)(Value*, Handle*, Arguments...),
                       int (*resume)(Value*, Handle*, int), std::type_identity_t<Arguments>... arguments) {
    if (awaited_ != 0) {
        awaited_ = resume(&value, handle, awaited_ & ~MYSQL_WAIT_TIMEOUT);
    } else if ((awaited_ = start(&value, handle, arguments...)) != 0) {
        resume_ = [&value, handle, resume](int events) { return resume(&value, handle, events); };
    }
    return awaited_ == 0;
}

/// Lets a suspended call fail, so that it frees what it holds.
void MysqlSession::abandon_call() {
    while (awaited_ != 0) awaited_ = resume_(MYSQL_WAIT_TIMEOUT);
}

bool MysqlSession::log_in() {
    if (awaited_ != 0) {
        const auto events = static_cast<short>((awaited_ & MYSQL_WAIT_WRITE) != 0 ? POLLOUT : POLLIN);
        pollfd socket{.fd = mysql_get_socket(handle()), .events = events};
        if (::poll(&socket, 1, 0) != 1) return false;
    }
    if (!run(logged_in_, handle(), mysql_real_connect_start, mysql_real_connect_cont, login_.host.c_str(),
             login_.user.c_str(), login_.password.c_str(), login_.database.c_str(), login_.port, nullptr,
             client_flags)) {
        return false;
    }
    if (logged_in_ != nullptr) return true;
    throw Error("errno:{}, msg:{},sqlstate:{}", mysql_errno(handle()), mysql_error(handle()), mysql_sqlstate(handle()));
}

void MysqlSession::close_socket() {
    abandon_call();
    MARIADB_PVIO* transport = handle()->net.pvio;
    if (transport == nullptr || transport->methods == &memory_transport) return;
    transport->methods->close(transport);
    transport->methods = const_cast<PVIO_METHODS*>(&memory_transport);
    transport->data = &unread_;
}

/// A packet has its size and its number before it, and one of the longest size says that another follows.
std::string_view MysqlSession::frame(Request request, std::string_view body) {
    if (output_.capacity() > largest_kept_buffer) std::string().swap(output_);
    output_.clear();
    for (std::size_t number = 0, size = longest_packet; size == longest_packet; ++number) {
        const std::size_t lead = number == 0 ? 1 : 0;
        size = std::min(lead + body.size(), longest_packet);
        output_.append(little_endian<4>(size | number << 24U).data(), 4);
        output_.append(lead, static_cast<char>(request.command)).append(body.substr(0, size - lead));
        body.remove_prefix(size - lead);
    }
    requests_.push_back(request);
    return output_;
}

std::string_view MysqlSession::frame_for_statement(enum_server_command command, StatementId id) {
    const auto body = little_endian<4>(id);
    return frame({command, find_statement(id)}, {body.data(), body.size()});
}

MYSQL_STMT* MysqlSession::find_statement(StatementId id) const {
    const auto found = statements_.find(id);
    if (found == statements_.end()) throw Error("the connection has no prepared statement {}", id);
    return found->second.get();
}

std::string_view MysqlSession::query(std::string_view sql) { return frame({COM_QUERY}, sql); }

std::string_view MysqlSession::ping() { return frame({COM_PING}, {}); }

std::string_view MysqlSession::prepare(std::string_view sql) { return frame({COM_STMT_PREPARE}, sql); }

std::string_view MysqlSession::execute(StatementId id, std::span<MYSQL_BIND> parameters) {
    MYSQL_STMT* statement = find_statement(id);
    if (parameters.size() != mysql_stmt_param_count(statement)) {
        throw Error("the statement takes {} parameters, and was given {}", mysql_stmt_param_count(statement),
                    parameters.size());
    }
    if (mysql_stmt_bind_param(statement, parameters.data()) != 0) throw Error("{}", mysql_stmt_error(statement));
    std::size_t size = 0;
    const OwnedBytes body(reinterpret_cast<char*>(handle()->methods->db_execute_generate_request(statement, &size, 0)));
    // The library will make the request again when the values are gone.
    std::ranges::fill(parameters, MYSQL_BIND{.buffer_type = MYSQL_TYPE_NULL});
    mysql_stmt_bind_param(statement, parameters.data());
    if (!body) throw std::bad_alloc();
    return frame({COM_STMT_EXECUTE, statement}, {body.get(), size});
}

std::string_view MysqlSession::reset_statement(StatementId id) { return frame_for_statement(COM_STMT_RESET, id); }

std::string_view MysqlSession::close_statement(StatementId id) { return frame_for_statement(COM_STMT_CLOSE, id); }

/// A closed statement is kept until the answers to all earlier requests have been read.
void MysqlSession::drop_closed_statements() {
    for (; !requests_.empty() && requests_.front().command == COM_STMT_CLOSE; requests_.pop_front()) {
        statements_.erase(requests_.front().statement->stmt_id);
    }
}

void MysqlSession::free_rows() {
    mysql_free_result(std::exchange(rows_, nullptr));
    if (MYSQL_STMT* statement = std::exchange(statement_with_rows_, nullptr)) mysql_stmt_free_result(statement);
}

bool MysqlSession::read_head(Request& request) {
    MYSQL_STMT*& statement = request.statement;
    const bool is_next = phase_ == Phase::next_head;
    if (request.command == COM_STMT_PREPARE) {
        if (statement == nullptr) unprepared_.reset(statement = mysql_stmt_init(handle()));
        if (statement == nullptr) throw std::bad_alloc();
        return run(failed_, statement, mysql_stmt_prepare_start, mysql_stmt_prepare_cont, "", 0);
    }
    if (request.command == COM_STMT_EXECUTE) {
        if (is_next) return run(failed_, statement, mysql_stmt_next_result_start, mysql_stmt_next_result_cont);
        // So the library takes the columns from this answer. Else it fails once a table has gained a column.
        if (awaited_ == 0) statement->field_count = 0;
        return run(failed_, statement, mysql_stmt_execute_start, mysql_stmt_execute_cont);
    }
    if (is_next) return run(failed_, handle(), mysql_next_result_start, mysql_next_result_cont);
    return run(failed_, handle(), mysql_real_query_start, mysql_real_query_cont, "", 0);
}

MysqlSession::Result MysqlSession::read(std::string_view bytes) {
    using Kind = Result::Kind;
    if (unread_.empty() && input_.capacity() > largest_kept_buffer) std::string().swap(input_);
    if (!bytes.empty()) {
        input_.erase(0, input_.size() - unread_.size());
        unread_ = input_.append(bytes);
    }
    if (awaited_ != 0 && unread_.empty()) return {};
    free_rows();
    drop_closed_statements();
    if (requests_.empty()) throw Error("no answer is due from the MySQL server");

    Request& request = requests_.front();
    if (phase_ != Phase::rows) {
        if (!read_head(request)) return {};
        if (failed_ != 0) return finish({Kind::failure});
        if (request.command == COM_STMT_PREPARE) {
            statements_.insert_or_assign(request.statement->stmt_id, std::move(unprepared_));
            return finish({.kind = Kind::statement, .statement = request.statement});
        }
        if (mysql_field_count(handle()) == 0) return finish({Kind::done});
        phase_ = Phase::rows;
    }
    if (request.command != COM_STMT_EXECUTE) {
        if (!run(rows_, handle(), mysql_store_result_start, mysql_store_result_cont)) return {};
        return finish({rows_ != nullptr ? Kind::rows : Kind::failure, rows_});
    }
    if (!run(failed_, request.statement, mysql_stmt_store_result_start, mysql_stmt_store_result_cont)) return {};
    if (failed_ != 0) {
        // Else the library would take the next answer for the rest of these rows.
        request.statement->state = MYSQL_STMT_PREPARED;
        return finish({Kind::failure});
    }
    statement_with_rows_ = request.statement;
    return finish({.kind = Kind::statement_rows, .statement = request.statement});
}

MysqlSession::Result MysqlSession::finish(Result result) {
    const bool failed = result.kind == Result::Kind::failure;
    // After a failure of the library's own, the start of the next answer is unknown.
    const unsigned code = mysql_errno(handle());
    if (failed && (code == 0 || IS_MYSQL_ERROR(code) || IS_MARIADB_ERROR(code))) {
        throw Error("cannot read the MySQL server's answer: {}", mysql_error(handle()));
    }
    phase_ = !failed && mysql_more_results(handle()) != 0 ? Phase::next_head : Phase::head;
    if (phase_ == Phase::head) requests_.pop_front();
    return result;
}

}  // namespace skyloom::drivers
