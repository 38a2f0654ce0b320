---@meta skyloom.internal.testing.test.trial

local trial = {}

---@return string file, integer first_case, string filter
function trial.wanted() end

---@param name string
---@param next_case integer 0 if there is none
function trial.begin(name, next_case) end

---@param failure? string
function trial.finish(failure) end

---Waits until nothing else can run without time passing.
function trial.settle() end

---@param since_1970 integer
function trial.set_time(since_1970) end

---@param number integer
---@return string? text of that one of the log's errors
function trial.logged_error(number) end

return trial
