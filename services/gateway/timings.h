#pragma once

#include <array>
#include <map>
#include <string>

#include "services/kit/series.h"
#include "services/wire/request.h"

namespace skyloom::gateway {

/// Enters the requests that one service answers in the node's metrics. That service's turns only.
class Timings {
public:
    /// `code` is that of a refusal, and empty for a result.
    void record(metrics::Metrics& metrics, const wire::Request& request, std::string_view code, Nanoseconds elapsed);

private:
    struct Figures {
        metrics::Series* seconds;
        metrics::Series* refused;
        metrics::Series* failed;
    };

    const Figures& figures_of(metrics::Metrics& metrics, std::string_view command);

    std::map<std::string, Figures, std::less<>> commands_;
};

/// Declares the metrics that `Timings` fills.
void declare_timings(metrics::Metrics& metrics);

}  // namespace skyloom::gateway
