-- What the error of a call between nodes says of its outcome. services/cluster/bus.cpp begins each with one of these.
local failures = { DID_NOT_RUN = "the call did not run: ", MAY_HAVE_RUN = "the call may have run: " }

---@param failure any
---@return boolean? did_not_run false if it may have; nil if the error is not the cluster's
function failures.did_not_run(failure)
	local text = tostring(failure)
	-- The failure of a call that the callee made comes later in the text.
	local sure, unsure = text:find(failures.DID_NOT_RUN, 1, true), text:find(failures.MAY_HAVE_RUN, 1, true)
	if sure then return sure < (unsure or math.huge) end
	if unsure then return false end
	return text:find "^[^%[]*call to invalid address" and true
end

---@param failure any that of a call
---@return boolean is_silence the other node has not answered, and may well be there still
function failures.is_silence(failure)
	local text = tostring(failure)
	return (text:find("has not answered in", 1, true) or text:find("is out of reach", 1, true)) ~= nil
end

return failures
