#pragma once

namespace skyloom::lua {
class Runtime;
}

namespace skyloom::gateway {
class LoginTable;
}

namespace skyloom::rooms {

/// Adds the modules `skyloom.internal.worlds` and `skyloom.internal.room_links`. `logins` outlives the services.
void add_room_modules(lua::Runtime& runtime, gateway::LoginTable& logins);

}  // namespace skyloom::rooms
