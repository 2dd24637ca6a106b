"""Design: goals, fabrication rules, tolerances, and the optimisers we compare with."""
