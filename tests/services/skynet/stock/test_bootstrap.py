"""The stock services that a bootstrap starts, be it ours or a game's own."""

import pytest

OWN_BOOTSTRAP = """
local skynet = require "skynet.manager"
skynet.start(function()
	skynet.name(".launcher", skynet.launch("snlua", "launcher"))
	if skynet.getenv "harbor" == "0" then
		skynet.setenv("standalone", "true")
		skynet.name(".cslave", skynet.newservice "cdummy")
	else
		skynet.newservice "cmaster"
		skynet.name(".cslave", skynet.newservice "cslave")
	end
	skynet.name("DATACENTER", skynet.newservice "datacenterd")
	skynet.newservice "service_mgr"
	require("skynet.service").new("tls", function() require("ltls.init.c").constructor() end)
	skynet.send(".cslave", "lua", "REGISTER", "BOOT", skynet.self())
	assert(skynet.call(".cslave", "lua", "QUERYNAME", "BOOT") == skynet.self())
	skynet.newservice "main"
end)
"""

MAIN = """
local skynet = require "skynet"
local datacenter = require "skynet.datacenter"
skynet.start(function()
	datacenter.set("harbor", skynet.self() >> 24)
	skynet.call(skynet.uniqueservice "sharedatad", "lua", "new", "rules", { limit = 3 })
	skynet.error("up on", datacenter.get "harbor", require("skynet.sharedata").query("rules").limit)
	skynet.error("standalone:", skynet.getenv "standalone", skynet.call("SERVICE", "lua", "LIST").sharedatad)
	skynet.newservice("dbg", "LIST")
	skynet.newservice "cmemory"
end)
"""

LONE_HARBOR = {"harbor": 1, "standalone": "127.0.0.1:2013", "master": "127.0.0.1:2013"}


@pytest.mark.parametrize("bootstrap", ["bootstrap", "own"])
@pytest.mark.parametrize("keys", [{"harbor": 0}, LONE_HARBOR])
def test_a_single_node_starts_with_either_bootstrap_and_harbor(skyloom, bootstrap, keys):
    skyloom.write("own.lua", OWN_BOOTSTRAP)
    skyloom.write("main.lua", MAIN)
    node = skyloom.start("main", bootstrap=f"snlua {bootstrap}", **keys)
    for line in (f"up on {keys['harbor']} 3$", r"standalone: \S+ :\w{8}$", r"^:\w{8}\tsnlua main$", "stats.resident"):
        node.wait_for_log(line)


def test_a_harbor_that_wants_a_master_elsewhere_is_told_to_use_the_cluster(skyloom):
    skyloom.start("main", harbor=2, master="127.0.0.1:2013").expect_refusal("skynet.cluster")


def test_the_console_starts_the_service_that_each_line_of_its_input_names(skyloom):
    skyloom.write("greeter.lua", 'require("skynet").error("hello", ...)')
    skyloom.write("config", 'start = "console"')
    script = f"#!/bin/bash\nexec '{skyloom.binary}' config < <(printf 'absent\\n\\ngreeter big world\\n')\n"
    skyloom.binary = skyloom.write("typist", script)
    skyloom.binary.chmod(0o700)
    skyloom.run().wait_for_log("hello big world")


def test_preload_runs_before_each_service_with_its_name_and_arguments(skyloom):
    skyloom.write("preload.lua", 'PRELOADED = table.concat({ ... }, "|")')
    skyloom.write("main.lua", 'require("skynet").error("preloaded:", PRELOADED)')
    skyloom.start("main inner 2", preload="preload.lua").wait_for_log(r"preloaded: main\|inner\|2$")
