skyloom_layer(leaderboards USES db)
