// Binds `FrameDecoder` to Lua. frames.d.lua describes each function.
#include "services/testing/frames.h"

#include "framework/lua/binding/userdata.h"
#include "services/testing/frame_decoder.h"

namespace skyloom::testing {

namespace {

using Decoder = lua::Userdata<FrameDecoder>;

lua::Pushed new_decoder(lua_State* L) {
    Decoder::push(L, [] { return FrameDecoder(); });
    return {1};
}

std::int64_t read_frame(Decoder decoder, std::string_view frame) { return decoder->read(frame); }

std::string last_as_json(Decoder decoder) { return decoder->json(); }

}  // namespace

std::span<const luaL_Reg> frame_functions() {
    static constexpr std::array functions{luaL_Reg{"new_decoder", lua::bind<new_decoder>},
                                          luaL_Reg{"read", lua::bind<read_frame>},
                                          luaL_Reg{"last_as_json", lua::bind<last_as_json>}};
    return functions;
}

}  // namespace skyloom::testing
