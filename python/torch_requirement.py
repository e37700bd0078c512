"""A metadata plugin for scikit-build-core. Torch's C++ interface changes with every version, so a
wheel requires the one that it was built against."""

from typing import Any

import torch


def dynamic_metadata(field: str, settings: Any = None, project: Any = None) -> list[str]:
    return [f"torch=={torch.__version__.partition('+')[0]}", "numpy"]
