#pragma once

#include <string>
#include <utility>
#include <vector>

namespace skyloom::db::postgres {

/// The libpq parameters to put after the URL's, so that `sslmode=verify-full` goes by the system's authorities unless
/// the user has named others. libpq before 16 knows nothing of the system's.
std::vector<std::pair<std::string, std::string>> trust_parameters(const std::string& url);

}  // namespace skyloom::db::postgres
