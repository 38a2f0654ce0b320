// The functions of the C API that `skynet_command` is made of.
#pragma once

#include "services/native/c_api/c_api.h"

namespace skyloom::native {

extern "C" {

skynet_context* skynet_context_new(const char* kind, const char* arguments);
int skynet_handle_retire(std::uint32_t service);
std::uint32_t skynet_queryname(skynet_context* context, const char* name);
/// `name` is without its dot. Null if it is taken.
const char* skynet_handle_namehandle(std::uint32_t service, const char* name);

}  // extern "C"

}  // namespace skyloom::native
