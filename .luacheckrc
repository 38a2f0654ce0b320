std = "lua54"
max_line_length = 120
read_globals = { "SERVICE_NAME", "SERVICE_PATH" }

-- A config file is a list of assignments.
files["**/config.lua"] = { allow_defined_top = true, ignore = { "131" } }

-- These declare functions for editors, and have no bodies.
files["**/*.d.lua"] = { unused_args = false }
