skyloom_layer(players USES gateway)
