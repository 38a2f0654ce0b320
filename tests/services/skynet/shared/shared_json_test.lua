-- Shared tables as C modules and JSON see them.
local case = require "case"
local sharedata = require "skynet.sharedata"
local sharetable = require "skynet.sharetable"

local large = {}
for id = 1, 5000 do large[id] = { id } end
local original = { small = { list = { 1, { "two" } } }, large = large }
sharetable.loadtable("json", original)
sharedata.new("json", original)

for kind, shared in pairs { sharetable = sharetable.query "json", sharedata = sharedata.query "json" } do
	case("raw_reads_see_all_of_a_" .. kind, function()
		case.equal({ next(shared.large, 4999) }, { 5000, { 5000 } })
		case.equal({ rawlen(shared.large), rawget(shared, "small"), next(shared.large, 5000) }, { 5000, original.small })
	end)

	case("cjson_and_our_json_encode_a_" .. kind, function()
		for _, name in ipairs { "cjson", "cjson.safe", "skyloom.json" } do
			local json = require(name)
			case.equal(json.encode { rows = shared.large }, json.encode { rows = large })
			case.equal(#json.decode(json.encode(shared)).large, 5000)
		end
	end)

	case("a_" .. kind .. "_can_be_shared_again", function()
		sharetable.loadtable("again", { whole = shared })
		case.equal(sharetable.query("again").whole.large, large)
	end)
end

case.run()
