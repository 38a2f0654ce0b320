#pragma once

#include <mysql.h>

#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

namespace skyloom::drivers {

/// One login to a MySQL or MariaDB server, on Connector/C's non-blocking calls. One thread at a time.
///
/// The library logs in over its own socket, which the caller then takes over. After that the session does no I/O: it
/// returns the bytes of each request, and is fed those of the answers. The library handles one request at a time. To
/// allow pipelining, the session encodes a request itself, and has the library repeat it, with the output discarded,
/// when its answer is due.
class MysqlSession {
public:
    struct Login {
        /// A numeric address, since a look-up would block.
        std::string host;
        unsigned port = 0;
        std::string user;
        std::string password;
        std::string database;
        /// Empty for the server's default.
        std::string charset;
    };

    /// One part of an answer. It is valid until the next `read`.
    struct Result {
        enum class Kind { none_yet, failure, done, rows, statement_rows, statement };

        Kind kind = Kind::none_yet;
        MYSQL_RES* rows = nullptr;
        MYSQL_STMT* statement = nullptr;
    };

    /// The server's number for a prepared statement.
    using StatementId = unsigned long;

    explicit MysqlSession(Login login);
    MysqlSession(const MysqlSession&) = delete;
    MysqlSession& operator=(const MysqlSession&) = delete;
    ~MysqlSession();

    MYSQL* handle() const { return mysql_.get(); }

    /// Goes as far as it can without waiting, and returns true when it is done. Throws if the login fails.
    bool log_in();
    /// Ends a login that is under way, and closes the library's socket. After a login, duplicate that socket first.
    void close_socket();

    // Each returns the bytes to send, which are valid until the next call. The answers must be read in this order.
    std::string_view query(std::string_view sql);
    std::string_view ping();
    std::string_view prepare(std::string_view sql);
    std::string_view execute(StatementId id, std::span<MYSQL_BIND> parameters);
    std::string_view reset_statement(StatementId id);
    /// It has no answer.
    std::string_view close_statement(StatementId id);

    /// Takes bytes from the server, if any, and continues the oldest answer. Throws if the connection is of no
    /// further use.
    Result read(std::string_view bytes);
    /// Whether the last result has another after it.
    bool has_more() const { return phase_ == Phase::next_head; }
    /// Frees the rows of the last result.
    void free_rows();

private:
    enum class Phase { head, rows, next_head };

    struct Request {
        enum_server_command command;
        MYSQL_STMT* statement = nullptr;
    };

    using Statement = std::unique_ptr<MYSQL_STMT, decltype(&mysql_stmt_close)>;

    template <typename Value, typename Handle, typename... Arguments>
    bool run(Value& value, Handle* handle, int (*start)(Value*, Handle*, Arguments...),
             int (*resume)(Value*, Handle*, int), std::type_identity_t<Arguments>... arguments);
    void abandon_call();

    std::string_view frame(Request request, std::string_view body);
    std::string_view frame_for_statement(enum_server_command command, StatementId id);
    MYSQL_STMT* find_statement(StatementId id) const;
    void drop_closed_statements();
    bool read_head(Request& request);
    Result finish(Result result);

    Login login_;
    std::unique_ptr<MYSQL, decltype(&mysql_close)> mysql_{mysql_init(nullptr), mysql_close};
    std::unordered_map<StatementId, Statement> statements_;
    Statement unprepared_{nullptr, mysql_stmt_close};
    std::deque<Request> requests_;
    Phase phase_ = Phase::head;
    std::string output_;
    std::string input_;
    /// The end of `input_`, which the library has yet to take.
    std::string_view unread_;

    /// What the library's suspended call waits for, or 0 if there is none.
    int awaited_ = 0;
    std::function<int(int events)> resume_;
    // Where its calls leave their results.
    MYSQL* logged_in_ = nullptr;
    MYSQL_RES* rows_ = nullptr;
    int failed_ = 0;
    MYSQL_STMT* statement_with_rows_ = nullptr;
};

}  // namespace skyloom::drivers
