-- config: {"database": "postgresql", "database_timeout": 60}
assert(require("skyloom.db").engine() == "postgresql")
require "units_test"
