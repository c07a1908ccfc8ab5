"""PCA's errors estimated from recorded trials."""

from slowmodes._reporting import Subspace
from slowmodes.pca.assess._assess import assess
from slowmodes.pca.assess._difference import Difference
from slowmodes.pca.assess._report import Report

__all__ = ["Difference", "Report", "Subspace", "assess"]
