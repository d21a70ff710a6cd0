"""Disclosure control: mask numbers with noise, recover their moments, and measure the risk."""

from linkage.disclosure.masking import Masking, mask, recover
from linkage.disclosure.moments import Moments
from linkage.disclosure.reidentification import Risk, risk

__all__ = ["Masking", "Moments", "Risk", "mask", "recover", "risk"]
