"""The perceptron and its baselines as torch.nn.Modules. All training runs in the C++ library."""

from ._operators import version
from .distributed import fit_distributed
from .modules import History, LinearSVM, LogisticRegression, Perceptron, Sign

__all__ = [
    "History",
    "LinearSVM",
    "LogisticRegression",
    "Perceptron",
    "Sign",
    "fit_distributed",
    "version",
]
