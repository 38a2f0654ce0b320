---The name of the service that talks to a node. It has no leading dot, so that messages wait for it.
---@param node string
---@return string
return function(node) return "skyloom.cluster." .. node end
