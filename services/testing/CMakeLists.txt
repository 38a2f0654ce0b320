skyloom_layer(testing USES gateway skynet tables LIBRARIES Boost::json)
