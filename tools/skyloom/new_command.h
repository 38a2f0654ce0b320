#pragma once

#include "tools/skyloom/commands.h"

namespace skyloom {

/// `skyloom new`: copies `templates/game` to the folder in the argument "name", which must be absent or empty.
int make_game(const Invocation& cli);

}  // namespace skyloom
