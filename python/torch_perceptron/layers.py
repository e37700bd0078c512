"""The modules that are not classifiers."""

from typing import Any, cast

import torch
from torch import Tensor, nn

from ._library import as_tensor, native, whole
from ._module import Module, cast_input, sign


class Sign(nn.Module):
    """−1 where x < 0, else +1. A straight-through gradient passes unchanged where |x| ≤ 1."""

    def __init__(self, straight_through: bool = False) -> None:
        super().__init__()
        self.straight_through = straight_through

    def forward(self, x: Tensor) -> Tensor:
        x = as_tensor(x)
        if not self.straight_through:
            return sign(x)
        ramp = x.clamp(-1, 1)
        return sign(x) + (ramp - ramp.detach())  # Adds exactly zero, with the ramp's gradient.

    def extra_repr(self) -> str:
        return f"straight_through={self.straight_through}"


class Standardize(Module):
    """(x − mean) / scale, feature by feature. Sparse input is not centered."""

    mean: Tensor
    scale: Tensor

    def __init__(self, features: int, *, scaling: str = "standard") -> None:
        super().__init__()
        self.features = whole(features, "features")
        self.scaling = str(scaling)
        self._adopt(self._make_shell())

    def fit(self, x: Any) -> "Standardize":
        self._change("measure", self._input(x))
        return self

    def forward(self, x: Tensor) -> Tensor:
        x = self._input(x)
        if x.layout != torch.strided:
            return cast(Tensor, self._call("scale", x))
        return (cast_input(x, self.mean) - self.mean) / self.scale

    def extra_repr(self) -> str:
        return f"features={self.features}, scaling={self.scaling}"

    def _make_shell(self) -> Any:
        return native.Shell.of_scaler(self.features, self.scaling)


class ConvPerceptron(Module):
    """sign(max_pool(conv(x, W) + b)). In a network it needs the height and width of its `image`."""

    weight: Tensor
    bias: Tensor

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        *,
        kernel_size: int = 3,
        pool: int = 2,
        lr: float = 0.5,
        image: tuple[int, int] = (0, 0),
    ) -> None:
        super().__init__()
        self.in_channels = whole(in_channels, "in_channels")
        self.out_channels = whole(out_channels, "out_channels")
        self.kernel_size = whole(kernel_size, "kernel_size")
        self.pool = whole(pool, "pool")
        self.lr = lr
        height, width = image
        self.image = whole(height, "the image's height"), whole(width, "the image's width")
        self._adopt(self._make_shell())

    def decision_function(self, x: Tensor) -> Tensor:
        """[N, in_channels, H, W] to [N, out_channels, H / pool, W / pool]."""
        x = cast_input(self._input(x), self.weight)
        scores = nn.functional.conv2d(x, self.weight, self.bias, padding=self.kernel_size // 2)
        return nn.functional.max_pool2d(scores, self.pool)

    def forward(self, x: Tensor) -> Tensor:
        return sign(self.decision_function(x))

    def apply_error(self, x: Any, error: Any) -> None:
        """W += lr·mean(Σ e·patch), b += lr·mean(Σ e), for an error shaped like the scores."""
        self._link = None  # `lr` may have changed.
        self._change("apply_image_error", self._input(x), as_tensor(error))

    def extra_repr(self) -> str:
        return f"{self.in_channels}, {self.out_channels}, kernel_size={self.kernel_size}"

    def _make_shell(self) -> Any:
        sizes = self.in_channels, self.out_channels, self.kernel_size, self.pool
        return native.Shell.of_convolution(*sizes, float(self.lr), self.image)
