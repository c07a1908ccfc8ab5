"""Error bars for slow features: perturbation theory, two tests, and their report."""
