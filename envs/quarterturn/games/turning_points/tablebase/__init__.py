"""The tablebase of Turning Points, for two players on a few square tiles."""
