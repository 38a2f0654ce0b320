skyloom_layer(testing USES skynet)
