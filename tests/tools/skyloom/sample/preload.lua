rawset(_G, "PRELOADED", ...)
