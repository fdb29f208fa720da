"""The forward and backward networks, and the errors that they make on a sample."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from lap_core.anticipation.forward_backward.crops import HORIZONS, INPUTS, NOW, PAST, RECENT
from lap_core.anticipation.forward_backward.settings import Settings
from lap_core.anticipation.forward_backward.unet import UNet
from lap_core.encoders.precision import autocast, training_precision

# The crops that the backward network predicts for horizons 1 ... 6: t-7 ... t-2.
BACKWARD_TARGETS = slice(PAST.start + 1, PAST.start + 1 + HORIZONS)


class Networks(nn.Module):
    """A condition is a scene's number, or `pooled` for any scene."""

    is_learned: Tensor  # (scenes,) false for a scene with too few objects to learn from
    usual_errors: Tensor  # (conditions, 1 + HORIZONS) on normal footage, laid out as `errors`

    def __init__(self, settings: Settings, scene_count: int) -> None:
        super().__init__()
        self.settings, self.pooled = settings, scene_count
        conditions = scene_count + 1
        self.forward_detection = UNet(1, settings.width, conditions)
        self.forward_anticipation = UNet(1 + HORIZONS, settings.width, conditions)
        self.backward_anticipation = UNet(1, settings.width, conditions)
        self.register_buffer("is_learned", torch.ones(scene_count, dtype=torch.bool))
        self.register_buffer("usual_errors", torch.ones(conditions, 1 + HORIZONS))

    def condition_of(self, scene: int | None) -> int:
        if scene is not None and not 0 <= scene < self.pooled:
            raise ValueError(f"Expected a scene from 0 to {self.pooled - 1}, got {scene}.")
        return self.pooled if scene is None or not self.is_learned[scene] else scene

    def run_on(self, device: str) -> None:
        self.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    @torch.no_grad()
    def errors(self, crops: Tensor, condition: int) -> Tensor:
        """The forward error at t, then the backward errors that stand for t+1 ... t+6.

        Shapes: uint8 (B, OBSERVED or more, H, W, 3) -> (B, 1 + HORIZONS).
        """
        device = self.usual_errors.device
        errors = []
        for batch in crops.split(self.settings.batch_size):
            frames = to_frames(batch[:, : NOW + 1].to(device))
            conditions = torch.full([len(frames)], condition, device=device)
            horizons = torch.arange(1, HORIZONS + 1, device=device).expand(len(frames), -1)
            with autocast(device.type, training_precision(device.type)):
                now = self.forward_detection(frames[:, RECENT], conditions).frames
                future = self.forward_anticipation(frames[:, PAST], conditions).frames[:, 1:]
                inputs, targets = backward_task(frames, future, horizons)
                past = self.backward_anticipation(inputs, conditions.repeat_interleave(HORIZONS))
            forward = now - frames[:, NOW, None]
            backward = (past.frames - targets).reshape(len(frames), HORIZONS, *forward.shape[2:])
            errors.append(worst_patch(torch.cat([forward, backward], dim=1), self.settings))
        return torch.cat(errors)


def to_frames(crops: Tensor) -> Tensor:
    """Shapes: uint8 (B, K, H, W, 3) -> (B, K, 3, H, W), from -1 to 1."""
    return crops.permute(0, 1, 4, 2, 3).contiguous() / 127.5 - 1


def backward_task(frames: Tensor, future: Tensor, horizons: Tensor) -> tuple[Tensor, Tensor]:
    """For each horizon i: frames t+i, t+i-1 ... t+i-7, and the observed frame t+i-8.

    Shapes: (B, K, ...), (B, HORIZONS, ...), (B, I) -> (B × I, INPUTS, ...), (B × I, 1, ...).
    """
    sequence = torch.cat([frames[:, PAST.start : NOW + 1], future], dim=1)  # t-8 ... t+6
    samples = torch.arange(len(frames), device=frames.device)[:, None, None]
    reversed_order = horizons[..., None] + torch.arange(INPUTS, -1, -1, device=frames.device)
    chosen = sequence[samples, reversed_order].flatten(0, 1)
    return chosen[:, :INPUTS], chosen[:, INPUTS:]


def worst_patch(difference: Tensor, settings: Settings) -> Tensor:
    """The highest mean squared error among half-overlapping patches. (B, K, 3, H, W) -> (B, K)."""
    half = max(1, round(settings.patch_share * settings.crop_size / 2))
    patches = functional.avg_pool2d(difference.square().mean(dim=2), 2 * half, half, ceil_mode=True)
    return patches.amax(dim=(2, 3))
