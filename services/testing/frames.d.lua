---@meta skyloom.internal.testing.frames
-- services/testing/frames.cpp. It decodes binary state frames.

local frames = {}

---@return userdata decoder for one client, which must give it every frame
function frames.new_decoder() end

---Raises at a damaged frame.
---@param decoder userdata
---@param frame string
---@return integer number
function frames.read(decoder, frame) end

---@param decoder userdata
---@return string text the last frame, as a `sys.state`
function frames.last_as_json(decoder) end

return frames
