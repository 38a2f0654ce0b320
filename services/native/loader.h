#pragma once

#include <memory>
#include <string_view>

#include "services/native/c_api/c_api.h"

namespace skyloom {

namespace lua {
class Library;
}

/// Makes the service that a launch line such as "counter 5" names, from a module on the key `cpath`: a service in C++,
/// or a C service for Skynet. Throws if there is none, or it cannot be loaded.
std::unique_ptr<Service> load_native_service(const lua::Library& library, native::CApi& c_api, std::string_view line);

}  // namespace skyloom
