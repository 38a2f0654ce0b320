---@meta skyloom.internal.testing.test.runner

local runner = {}

---@return string file, integer first_case, string filter
function runner.selection() end

---@param name string
---@param next_case integer 0 if there is none
function runner.begin_case(name, next_case) end

---@param failure? string
function runner.finish(failure) end

---Waits until nothing else can run without time passing.
function runner.settle() end

---@return boolean has_in_flight whether `--latency` or `--jitter` is holding anything back
function runner.has_in_flight() end

---@return number seconds the sum of `--latency` and `--jitter`
function runner.longest_round_trip() end

---Kills every service but the caller, and returns when the game has started again.
---@param after_steps integer how many more messages and jobs may run first
function runner.crash(after_steps) end

---The same after a shutdown.
function runner.restart() end

---@param count integer how many `upgrades` the game's agent has
function runner.set_upgrades(count) end

---@return integer count
function runner.upgrades() end

---@param since_1970 integer
function runner.set_time(since_1970) end

---@param number integer counts the log's errors from 1
---@return string? text
function runner.logged_error(number) end

return runner
