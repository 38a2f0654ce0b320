skyloom_layer(reload USES skynet)
