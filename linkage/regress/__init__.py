"""Linear regression on linked records, adjusted for the chance that a link is false."""

from linkage.regress.estimates import Estimate, Regression
from linkage.regress.regression import Variables, regress

__all__ = ["Estimate", "Regression", "Variables", "regress"]
