skyloom_layer(wire USES lua LIBRARIES Boost::json)
