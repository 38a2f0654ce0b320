skyloom_layer(kit USES wire)
