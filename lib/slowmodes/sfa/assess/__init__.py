"""Error bars for slow features: perturbation theory, two tests, and their report."""

from slowmodes._reporting import Subspace
from slowmodes.sfa.assess._assess import assess
from slowmodes.sfa.assess._report import Report

__all__ = ["Report", "Subspace", "assess"]
