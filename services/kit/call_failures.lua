-- Classifies the error of a call. Between nodes, services/cluster/bus.cpp starts each with one of these prefixes.
local failures = { DID_NOT_RUN = "the call did not run: ", MAY_HAVE_RUN = "the call may have run: " }

---@param failure any
---@return boolean? did_not_run false if it may have; nil if the error is not the cluster's
function failures.did_not_run(failure)
	if type(failure) == "table" then return nil end -- a refusal, whose message may be a player's text
	local text = tostring(failure)
	-- The first prefix counts: a later one is from a call that the callee made.
	local sure, unsure = text:find(failures.DID_NOT_RUN, 1, true), text:find(failures.MAY_HAVE_RUN, 1, true)
	if sure then return sure < (unsure or math.huge) end
	if unsure then return false end
	return text:find "^[^%[]*call to invalid address" and true
end

---@param failure any
---@return boolean is_silence the other node has not answered, but may still be running
function failures.is_silence(failure)
	if type(failure) == "table" then return false end
	local text = tostring(failure)
	return (text:find("has not answered in", 1, true) or text:find("is out of reach", 1, true)) ~= nil
end

-- How the node explains a call whose handler may have run, and has neither returned nor raised.
local INCONCLUSIVE = {
	"^" .. failures.MAY_HAVE_RUN,
	"^the deadline of ",
	"^the service has exited",
	"^the service was killed",
	"^the service has been reported down",
	"^its handler was killed",
	"^its response function was dropped",
	"^the handler at %S+ ended without replying",
}

---@param reason string the callee's own words, or the node's
---@return boolean
function failures.is_inconclusive(reason)
	reason = reason:match("^" .. failures.MAY_HAVE_RUN .. 'it failed on node "[^"]*": (.*)') or reason
	for _, pattern in ipairs(INCONCLUSIVE) do
		if reason:find(pattern) then return true end
	end
	return false
end

---@param failure any what a call to one of our services has raised
---@return boolean
function failures.may_have_acted(failure)
	if type(failure) == "table" then return failure.code == "unconfirmed" end
	return failures.is_inconclusive(tostring(failure):match "call failed: %[.-%] (.*)" or "")
end

return failures
