// `skyloom db backup`, `copy` and `show`.
#pragma once

#include "tools/skyloom/commands.h"

namespace skyloom {

int back_up_database(const Invocation& typed);
int copy_database(const Invocation& typed);
int show_player(const Invocation& typed);

}  // namespace skyloom
