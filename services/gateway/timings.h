#pragma once

#include <map>
#include <string>

#include "services/kit/series.h"
#include "services/wire/request.h"

namespace skyloom::gateway {

/// Records one service's requests in the node's metrics. That service only.
class Timings {
public:
    /// `code` is the refusal's, or empty for a result.
    void record(metrics::Metrics& metrics, const wire::Request& request, std::string_view code, Nanoseconds elapsed);

private:
    struct Entry {
        metrics::Series* seconds;
        metrics::Series* refused;
        metrics::Series* failed;
    };

    const Entry& entry_of(metrics::Metrics& metrics, std::string_view command);

    std::map<std::string, Entry, std::less<>> commands_;
};

/// Declares the metrics that `Timings` fills.
void declare_timings(metrics::Metrics& metrics);

}  // namespace skyloom::gateway
