"""Effects that no linear model sees: changed couplings along edges, and genes that change in some cases only."""
