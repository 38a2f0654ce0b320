local case = require "case"
local metrics = require "skyloom.metrics"

local function refuses(complaint, declare, ...)
	local ok, failure = pcall(declare, ...)
	case.equal(not ok and failure:find(complaint, 1, true) and complaint or failure, complaint)
end

case("a_bad_declaration_says_what_is_wrong", function()
	local many = {}
	for value = 1, 50 do many[value] = value end
	refuses("in lower case", metrics.gauge, "two words", { help = "x" })
	refuses('ends in "_total"', metrics.counter, "digs", { help = "x" })
	refuses('ends in "_total"', metrics.gauge, "digs_total", { help = "x" })
	refuses("parts of a histogram", metrics.gauge, "digs_count", { help = "x" })
	refuses("is Skyloom's", metrics.gauge, "skyloom_players", { help = "x" })
	refuses('"help" must', metrics.gauge, "lamps", {})
	refuses('did you mean "labels"', metrics.gauge, "lamps", { help = "x", label = {} })
	refuses("lists the values of each label", metrics.gauge, "lamps", { help = "x", labels = { "ore" } })
	refuses("over 2000 series", metrics.gauge, "lamps", { help = "x", labels = { a = many, b = many } })
	refuses("rising", metrics.histogram, "depth", { help = "x", buckets = { 2, 1 } })
end)

case("a_name_keeps_its_type_and_labels", function()
	metrics.gauge("torches", { help = "x" })
	metrics.gauge("torches", { help = "y" })
	refuses("another type", metrics.histogram, "torches", { help = "x" })
	refuses("other labels", metrics.gauge, "torches", { help = "x", labels = { a = {} } })
end)

case("a_value_that_would_spoil_a_figure_is_refused", function()
	local digs = metrics.counter("digs_total", { help = "x" })
	refuses("cannot go down", digs.add, digs, -1)
	for _, amount in ipairs { 0 / 0, math.huge, "1" } do refuses("finite number", digs.add, digs, amount) end
end)

case.run()
