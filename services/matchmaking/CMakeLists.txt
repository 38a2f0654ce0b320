skyloom_layer(matchmaking USES gateway PUBLIC_API_OF rooms)
