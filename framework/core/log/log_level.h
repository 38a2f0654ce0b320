#pragma once

#include <cstdint>

namespace skyloom {

/// An error is a fault in the game or the node, and fails a case of `skyloom test`. A warning is trouble that the node
/// is built to survive, such as an outage or an overload.
enum class LogLevel : std::uint8_t { debug, info, warn, error };

}  // namespace skyloom
