-- Shared tables in JSON.
local next = next
local case = require "case"
local encode_early = require("cjson.safe").encode
local raw_encode = package.loadlib(package.searchpath("cjson", package.cpath), "luaopen_cjson_safe")().encode
local sharetable = require "skynet.sharetable"

local large = {}
for id = 1, 5000 do large[id] = { id } end
sharetable.loadtable("json", { small = { list = { 1, { "two" } } }, large = large })
local shared = sharetable.query "json"

case("a_next_that_was_kept_before_the_module_loaded_sees_into_proxies", function()
	case.equal({ next(shared.large, 4999) }, { 5000, { 5000 } })
	case.equal(next(shared.large, 5000), nil)
end)

case("a_c_module_walks_a_small_subtable_and_fails_on_a_proxy", function()
	case.equal(raw_encode(shared.small), '{"list":[1,["two"]]}')
	case.equal((raw_encode(shared.large)), nil)
end)

case("an_encode_that_was_kept_before_the_module_loaded_takes_proxies_and_so_does_a_new_cjson", function()
	case.equal(encode_early(shared.large), raw_encode(large))
	case.equal(require("cjson").new().encode(shared.large), raw_encode(large))
end)

case("cjson_and_our_json_encode_proxies_wherever_they_are", function()
	for _, name in ipairs { "cjson", "cjson.safe", "skyloom.json" } do
		local json = require(name)
		case.equal(json.encode { rows = shared.large }, json.encode { rows = large })
		case.equal(#json.decode(json.encode(shared)).large, 5000)
	end
	case.fails(require("cjson").encode, { print })
end)

case("a_shared_table_can_be_shared_again", function()
	sharetable.loadtable("again", { whole = shared })
	case.equal(sharetable.query("again").whole.large, large)
end)

case.run()
