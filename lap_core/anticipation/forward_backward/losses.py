"""What the three networks are trained to lower."""

import torch
from torch import Tensor

from lap_core.anticipation.forward_backward.crops import NOW, PAST, RECENT
from lap_core.anticipation.forward_backward.networks import (
    BACKWARD_TARGETS,
    Networks,
    backward_task,
    to_frames,
)
from lap_core.anticipation.forward_backward.samples import Samples
from lap_core.anticipation.forward_backward.unet import Prediction

TERMS = ("Forward, now", "Forward, ahead", "Backward")
VAE_WEIGHT = 0.1
_POOLED_SHARE = 0.2  # of samples, whose scene is hidden so that the pooled condition is learned


def prediction_loss(prediction: Prediction, truth: Tensor, exists: Tensor) -> Tensor:
    """MSE + L1 over the frames that exist, + 0.1 × the VAEs' loss.

    Shapes: truth (B, K, 3, H, W), exists (B, K) -> ().
    """
    difference = prediction.frames - truth
    errors = (difference.square() + difference.abs()).mean(dim=(2, 3, 4))
    frame_loss = (errors * exists).sum() / exists.sum().clamp(min=1)
    return frame_loss + VAE_WEIGHT * prediction.vae_loss.mean()


def batch_losses(networks: Networks, batch: Samples, noise: torch.Generator) -> Tensor:
    """One loss for each of `TERMS`."""
    frames, exists = to_frames(batch.crops), batch.exists

    def uniform(*shape: int) -> Tensor:
        return torch.rand(len(frames), *shape, generator=noise, device=frames.device)

    conditions = torch.where(uniform() < _POOLED_SHARE, networks.pooled, batch.conditions)
    now = networks.forward_detection(frames[:, RECENT], conditions, noise)
    ahead = networks.forward_anticipation(frames[:, PAST], conditions, noise)

    # Half of the futures are the true ones. Predicted ones are detached, or the forward network
    # would learn to hide the past in them.
    is_true = (uniform(1) < 0.5) & exists[:, NOW + 1 :]
    future = torch.where(
        is_true[..., None, None, None], frames[:, NOW + 1 :], ahead.frames[:, 1:].detach()
    )
    has_target = exists[:, BACKWARD_TARGETS]
    chosen = (uniform(has_target.shape[1]) * has_target).argmax(dim=1, keepdim=True)
    inputs, targets = backward_task(frames, future, horizons=chosen + 1)
    past = networks.backward_anticipation(inputs, conditions, noise)

    return torch.stack(
        [
            prediction_loss(now, frames[:, NOW, None], exists[:, NOW, None]),
            prediction_loss(ahead, frames[:, NOW:], exists[:, NOW:]),
            prediction_loss(past, targets, has_target.gather(1, chosen)),
        ]
    )
