// What each fuzzer is made of. It defines `try_input`, which must not crash, throw or break a `require`.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace skyloom::fuzz {

void try_input(std::string_view input);

inline void require(bool holds, const char* property) {
    if (holds) return;
    std::fprintf(stderr, "it should hold that %s\n", property);
    std::abort();
}

/// Takes a byte off the input, with which the fuzzer chooses among the ways to treat the rest.
inline unsigned take_choice(std::string_view& input) {
    if (input.empty()) return 0;
    const auto choice = static_cast<unsigned char>(input.front());
    input.remove_prefix(1);
    return choice;
}

}  // namespace skyloom::fuzz

// NOLINTNEXTLINE(misc-definitions-in-headers): a fuzzer is one file
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    skyloom::fuzz::try_input({reinterpret_cast<const char*>(data), size});
    return 0;
}
