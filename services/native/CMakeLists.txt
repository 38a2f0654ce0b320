skyloom_layer(native USES lua)
