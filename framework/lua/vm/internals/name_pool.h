// The process's one copy of each name that code uses. A state looks here before it creates a short string, so the keys
// of its tables have the same addresses as the constants of shared code. Any state may keep a name, so none is freed.
#pragma once

struct TString;

namespace skyloom::lua {

/// The pool's copy of a short string, if it has one. Any thread.
TString* find_name(const TString& string);

/// As `find_name`, but adds the string if it is an identifier and the pool has room. Any thread.
TString* add_name(const TString& string);

/// Adds the names in Lua's own libraries, which every service then need not create.
void add_library_names();

}  // namespace skyloom::lua
