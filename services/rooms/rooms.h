#pragma once

namespace skyloom::lua {
class Runtime;
}

namespace skyloom::gateway {
class Gateway;
}

namespace skyloom::rooms {

/// Adds the module `skyloom.internal.rooms.sync.world`, and has the gateway route `room.` commands to rooms.
void add_rooms(lua::Runtime& runtime, gateway::Gateway& gateway);

}  // namespace skyloom::rooms
