"""The tablebase of Turning Points, for two players or two teams on a few square tiles."""
