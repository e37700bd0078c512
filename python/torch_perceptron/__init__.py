"""The perceptron and its rivals as torch.nn.Modules. All training runs in the C++ library."""

from ._library import native as _library
from .classifier import Classifier, Epoch, History, Scores, record_error, stop_early
from .data import make_blobs, make_circles, make_moons, make_teacher, make_xor
from .distributed import fit_distributed
from .figures import Figure, plot
from .layers import ConvPerceptron, Sign, Standardize
from .linear import LinearSVM, LogisticRegression, MaxMargin, Perceptron, max_margin, novikoff_bound
from .nonlinear import BackpropNetwork, KernelPerceptron, MultilayerPerceptron
from .results import Comparison, Evaluation, Result
from .specs import catalogue, make_model, module_spec, network_spec
from .study import Pipeline, compare, evaluate, load, train

Feedback = _library.Feedback
ModelSpec = _library.ModelSpec
version = _library.version

__all__ = [
    "BackpropNetwork",
    "Classifier",
    "Comparison",
    "ConvPerceptron",
    "Epoch",
    "Evaluation",
    "Feedback",
    "Figure",
    "History",
    "KernelPerceptron",
    "LinearSVM",
    "LogisticRegression",
    "MaxMargin",
    "ModelSpec",
    "MultilayerPerceptron",
    "Perceptron",
    "Pipeline",
    "Result",
    "Scores",
    "Sign",
    "Standardize",
    "catalogue",
    "compare",
    "evaluate",
    "fit_distributed",
    "load",
    "make_blobs",
    "make_circles",
    "make_model",
    "make_moons",
    "make_teacher",
    "make_xor",
    "max_margin",
    "module_spec",
    "network_spec",
    "novikoff_bound",
    "plot",
    "record_error",
    "stop_early",
    "train",
    "version",
]
