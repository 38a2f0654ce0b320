-- The service that scripts call. What it does cannot be taken back, so a command must not have it done twice.
local log = require "skyloom.log"
local service = require "skyloom.service"

local delivered = {}
local command = {}

function command.deliver(parcel)
	if not parcel then return end
	if delivered[parcel] then log.error("the model differs: delivered twice: " .. parcel) end
	delivered[parcel] = true
end

function command.refuse() service.refuse "closed" end

service.start { name = ".courier", commands = command }
