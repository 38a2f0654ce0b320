-- For how many seconds a cluster node may be silent while calls wait for it. 0 is no limit.
return require("skyloom.internal.api.config").seconds("skynet_cluster_timeout", 20, 0, 86400)
