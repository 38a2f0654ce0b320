---@meta skyloom.internal.skynet.cluster.codec
-- services/skynet/cluster/lua_functions.cpp

local codec = {}

---@param session integer
---@param is_send boolean
---@param trace_tag? string
---@param target integer|string
---@param payload string|lightuserdata
---@param size? integer
---@return string packets, boolean used_session
function codec.encode_request(session, is_send, trace_tag, target, payload, size) end

---@param session integer
---@param succeeded boolean
---@param payload string|lightuserdata
---@param size? integer
---@return string packets
function codec.encode_response(session, succeeded, payload, size) end

---A decoder takes any new bytes, and returns the next message if there is one. It raises on malformed input.
---A send has no session.
---@return fun(bytes?: string): target: (integer|string)?, session: integer?, payload: string, trace_tag: string?
function codec.request_decoder() end

---@return fun(bytes?: string): session: integer?, succeeded: boolean, payload: string
function codec.response_decoder() end

return codec
