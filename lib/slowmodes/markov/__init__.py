r"""Markov chains, their successor representation, and gridworlds.

A chain on the states :math:`0, \dots, n-1` is given by its transition matrix:
:math:`P_{ij}` is the probability of stepping from :math:`i` to :math:`j`. A
distribution with :math:`\pi^\top P = \pi^\top` is *stationary*, and
:math:`\Pi = \operatorname{diag}(\pi)`. A chain is *irreducible* if every state can
reach every other, *ergodic* if it is also aperiodic, and *reversible* if
:math:`\Pi P` is symmetric.
"""

from slowmodes.markov._chain import MarkovChain, ReducibleChainError
from slowmodes.markov._gridworld import Gridworld
from slowmodes.markov._states import one_hot

__all__ = ["Gridworld", "MarkovChain", "ReducibleChainError", "one_hot"]
