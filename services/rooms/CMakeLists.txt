skyloom_layer(rooms USES gateway)
