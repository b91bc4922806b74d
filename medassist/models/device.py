"""Where the model runs."""

import torch

from medassist.errors import MedAssistError


def choose_device(name: str | torch.device | None = None) -> torch.device:
    if name is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    kind, _, number = str(name).lower().partition(":")
    if kind not in ("cpu", "cuda") or not (number or "0").isdigit():
        raise MedAssistError(f"{name!r} is not a device. Use cpu, cuda or cuda:N.")
    if kind == "cuda" and int(number or 0) >= torch.cuda.device_count():
        raise MedAssistError(f"There is no GPU {name} on this machine. Use --device cpu.")
    return torch.device(str(name).lower())


def has_bf16(device: torch.device) -> bool:
    """Whether bfloat16 runs in hardware. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()
