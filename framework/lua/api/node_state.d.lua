---@meta skyloom.internal.api.node_state
-- framework/core/actor/node_state.h describes the fields. Each can be set once.

---@class skyloom.NodeState
---@field is_started fun(): boolean
---@field is_draining fun(): boolean
---@field log_format fun(): "text"|"json"|nil
---@field cluster_node fun(): string?
---@field before_game fun(): string?
---@field plug_ins fun(): string?
---@field config_keys fun(): string
---@field config_files fun(): string
---@field config_unset fun(): string
---@field test_seed fun(): integer?
---@field test_preload fun(): string?
---@field command_arguments fun(): string
---@field is_stopping fun(): boolean
---@field set_draining fun()
---@field set_admin_open fun()
---@field set_cluster_node fun(name: string)
---@field set_plug_ins fun(prefix: string)
---@field set_misspelt_database_key fun(key: string)
local node_state = {}

return node_state
