-- config: {"database": "postgresql", "database_timeout": 2}
assert(require("skyloom.db").engine() == "postgresql")
require "unit_deadlines_test"
