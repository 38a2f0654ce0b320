-- Loaded under each name that a module had before Skynet 1.0. library.cpp lists them.
local name = ...
local DRIVERS = { mongo = true, mysql = true, redis = true }

return (require((DRIVERS[name] and "skynet.db." or "skynet.") .. name))
