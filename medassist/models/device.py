"""Where the model runs."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from medassist.errors import MedAssistError


def choose_device(name: str | torch.device | None = None) -> torch.device:
    if name is None:
        return _best_device()
    kind, _, number = str(name).lower().partition(":")
    if kind not in ("cpu", "cuda") or not (number or "0").isdigit():
        raise MedAssistError(f"{name!r} is not a device. Use cpu, cuda or cuda:N.")
    if kind == "cuda" and int(number or 0) >= torch.cuda.device_count():
        raise MedAssistError(f"There is no GPU {name} on this machine. Use --device cpu.")
    device = torch.device(str(name).lower())
    if kind == "cuda" and (fault := _fault_of(device)):
        raise MedAssistError(f"torch cannot use the GPU {name} ({fault}). Use --device cpu.")
    return device


def _best_device() -> torch.device:
    if torch.cuda.is_available():
        if not (fault := _fault_of(gpu := torch.device("cuda"))):
            return gpu
        logging.getLogger("medassist").warning("torch cannot use the GPU (%s), so the CPU is used.", fault)
    return torch.device("cpu")


def _fault_of(gpu: torch.device) -> str:
    """A card that this build of torch has no kernels for is listed as available, and fails on first use."""
    try:
        torch.ones(1, device=gpu).item()
    except RuntimeError as error:
        return str(error).partition("\n")[0] or type(error).__name__
    return ""


@contextmanager
def plain_float32() -> Iterator[None]:
    """By default cuDNN rounds a float32 convolution's inputs to TF32, which is as coarse as float16."""
    cudnn = torch.backends.cudnn
    allowed, cudnn.allow_tf32 = cudnn.allow_tf32, False
    try:
        yield
    finally:
        cudnn.allow_tf32 = allowed


def has_bf16(device: torch.device) -> bool:
    """Whether bfloat16 runs in hardware. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()
