skyloom_layer(operations USES cluster players)
