# Seeds the split and all training. The same seed gives the same metrics.
seed: 0
