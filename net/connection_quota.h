#pragma once

#include <mutex>
#include <string>
#include <unordered_map>

namespace skyloom::net {

/// Counts the connections of one or more servers, in all and by client. Any thread.
class ConnectionQuota {
public:
    ConnectionQuota(std::size_t in_all, std::size_t per_client) : in_all_(in_all), per_client_(per_client) {}

    /// The name under which every connection counts.
    static constexpr const char* everyone = "";

    std::size_t limit(const std::string& client) const { return client == everyone ? in_all_ : per_client_; }

    /// False if `client` is at its limit.
    bool take(const std::string& client) {
        const std::lock_guard lock(mutex_);
        std::size_t& count = counts_[client];
        if (count >= limit(client)) return false;
        ++count;
        return true;
    }

    void release(const std::string& client) {
        const std::lock_guard lock(mutex_);
        if (--counts_[client] == 0) counts_.erase(client);
    }

private:
    const std::size_t in_all_;
    const std::size_t per_client_;
    std::mutex mutex_;
    std::unordered_map<std::string, std::size_t> counts_;
};

}  // namespace skyloom::net
