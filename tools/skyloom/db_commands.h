// `skyloom db backup`, `copy` and `show`.
#pragma once

#include "tools/skyloom/commands.h"

namespace skyloom {

int back_up_database(const Invocation& cli);
int copy_database(const Invocation& cli);
int show_player(const Invocation& cli);

}  // namespace skyloom
