#pragma once

#include <memory>
#include <string_view>

#include "framework/core/actor/service.h"

namespace skyloom {

namespace lua {
class Library;
}

/// Makes the service that a launch line such as "counter 5" names, from a module on the key `cpath`. Throws if there
/// is none, or it cannot be loaded.
std::unique_ptr<Service> load_native_service(const lua::Library& library, std::string_view line);

}  // namespace skyloom
