"""A Python module whose methods are those of a C++ module."""

import operator
from typing import Any

import torch
from torch import Tensor, nn
from torch.compiler import is_dynamo_compiling

from ._library import as_tensor, native


class Module(nn.Module):
    """It owns its tensors, under the C++ module's names, and lends them to that for each call."""

    # The C++ module, and a function that lists our tensors in its order. It is made when needed.
    _link: tuple[Any, Any] | None = None

    def reset_parameters(self) -> None:
        self._change("reset_parameters")

    def _make_shell(self) -> Any:
        raise NotImplementedError

    def _adopt(self, shell: Any) -> None:
        """Takes that C++ module's tensors as ours."""
        for name, tensor, is_parameter in shell.state():
            path, _, leaf = name.rpartition(".")
            owner = self.get_submodule(path)
            own = getattr(owner, leaf, None)
            if isinstance(own, Tensor) and own.shape == tensor.shape:  # A layer keeps its tensors.
                own.detach().copy_(tensor)
                continue
            if (device := torch.get_default_device()).type != "cpu":
                tensor = tensor.to(device)
            if is_parameter:
                owner.register_parameter(leaf, nn.Parameter(tensor, requires_grad=False))
            else:
                owner.register_buffer(leaf, tensor)
        self._link_to(shell)

    def _link_to(self, shell: Any) -> tuple[Any, Any]:
        self._link = shell, operator.attrgetter(*shell.names)
        return self._link

    def _lent(self) -> tuple[Any, tuple[Tensor, ...]]:
        """The C++ module, and the tensors that it now works on."""
        shell, listed = self._link or self._link_to(self._make_shell())
        shell.lend(tensors := listed(self))
        return shell, tensors

    def _take_back(self, shell: Any, tensors: tuple[Tensor, ...]) -> None:
        for name, tensor in shell.take_back(tensors).items():
            setattr(self, name, tensor)

    def _call(self, method: str, x: Any, *arguments: Any) -> Any:
        return getattr(self._lent()[0], method)(self._input(x), *arguments)

    def _change(self, method: str, *arguments: Any) -> Any:
        shell, tensors = self._lent()
        try:
            return getattr(shell, method)(*arguments)
        finally:
            self._take_back(shell, tensors)

    def _input(self, x: Any) -> Tensor:
        if isinstance(x, Tensor):
            return x
        return as_tensor(x, self._any_float())

    def _any_float(self) -> Tensor:
        return next(t for t in (*self.parameters(), *self.buffers()) if t.is_floating_point())

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_link": None}

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *rest: Any) -> None:
        own = {prefix + name: tensor for name, tensor in self.state_dict().items()}
        saved = {
            name: tensor
            for name, tensor in state_dict.items()
            if name.startswith(prefix) and isinstance(tensor, Tensor)
        }
        for name in saved:
            del state_dict[name]
        state_dict.update(native.migrated(saved, own))
        for name, buffer in self._buffers.items():
            if buffer is not None and native.may_grow(name) and prefix + name in state_dict:
                self._buffers[name] = buffer.new_empty(state_dict[prefix + name].shape)
        super()._load_from_state_dict(state_dict, prefix, *rest)


# The forward pass is written here as well as in C++, since torch.compile and torch.export can
# follow only Python.
def cast_input(x: Tensor, weight: Tensor) -> Tensor:
    if x.is_floating_point():
        return x.to(weight.dtype) if x.element_size() < 4 else x
    cast = x.to(weight.dtype)
    rounded = cast.to(x.dtype) != x
    if x.device.type != "cpu":  # A failed assertion on a GPU ruins the CUDA context.
        return cast.masked_fill(rounded, torch.nan)
    message = "the input has integers that the module's dtype would round. Subtract an offset."
    torch._assert_async(~rounded.any(), message)
    return cast


def sign(x: Tensor) -> Tensor:
    if type(x) is Tensor and not is_dynamo_compiling():  # Dynamo cannot follow a call into C++.
        return native.sign(x)  # type: ignore[no-any-return]
    return x.detach().clamp(-1, 0).floor_().mul_(2).add_(1)
