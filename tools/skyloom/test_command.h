#pragma once

#include "tools/skyloom/commands.h"

namespace skyloom {

/// `skyloom test`. Without a `config_file`, it looks for one in and above the first path.
/// Call it before the process has another thread.
int run_tests(const Invocation& cli);

}  // namespace skyloom
