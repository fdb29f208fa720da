"""A U-Net that predicts frames, whose two deeper feature maps pass through conditional VAEs."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from lap_core.anticipation.forward_backward.crops import INPUTS

# With unit noise from the start, the U-Net learns to ignore the VAEs, and the scene with them.
_FIRST_LOG_VARIANCE = -4


class Prediction(NamedTuple):
    frames: Tensor  # (B, outputs, 3, H, W)
    vae_loss: Tensor  # (B,) feature reconstruction + KL, summed over the VAEs


def vae_loss(features: Tensor, rebuilt: Tensor, mean: Tensor, log_variance: Tensor) -> Tensor:
    """Squared error + KL(N(mean, variance) ‖ N(0, 1)), both per feature. (B, ...) -> (B,)."""
    reconstruction = (rebuilt - features).square().flatten(1).sum(1)
    kl = 0.5 * (mean.square() + log_variance.exp() - log_variance - 1).flatten(1).sum(1)
    return (reconstruction + kl) / features[0].numel()


class ConditionalVae(nn.Module):
    def __init__(self, channels: int, conditions: int) -> None:
        super().__init__()
        latent = channels // 4
        self.condition = nn.Embedding(conditions, 2 * channels)
        self.encoder_in = nn.Conv2d(channels, channels, 1)
        self.encoder_out = nn.Conv2d(channels, 2 * latent, 1)
        self.decoder_in = nn.Conv2d(latent, channels, 3, padding=1)
        self.decoder_out = nn.Conv2d(channels, channels, 1)

    def forward(
        self, features: Tensor, condition: Tensor, noise: torch.Generator | None
    ) -> tuple[Tensor, Tensor]:
        """Shapes: (B, C, H, W), (B,) -> (B, C, H, W), (B,). Without `noise`, z is its mean."""
        # Adding an embedding is what a layer does with a one-hot scene beside its input.
        to_encoder, to_decoder = (
            self.condition(condition).to(features.dtype)[..., None, None].chunk(2, dim=1)
        )
        hidden = functional.leaky_relu(self.encoder_in(features) + to_encoder)
        mean, log_variance = self.encoder_out(hidden).float().chunk(2, dim=1)
        log_variance = log_variance + _FIRST_LOG_VARIANCE
        z = mean
        if noise is not None:
            epsilon = torch.randn(mean.shape, generator=noise, device=mean.device)
            z = mean + (0.5 * log_variance).exp() * epsilon
        rebuilt = self.decoder_out(functional.leaky_relu(self.decoder_in(z) + to_decoder))
        # Detached, or the features would shrink to nothing to be easy to rebuild.
        loss = vae_loss(features.detach().float(), rebuilt.float(), mean, log_variance)
        return rebuilt, loss


class UNet(nn.Module):
    def __init__(self, outputs: int, width: int, conditions: int) -> None:
        super().__init__()
        self.down1 = _block(3 * INPUTS, width)
        self.down2 = _block(width, 2 * width, stride=2)
        self.down3 = _block(2 * width, 4 * width, stride=2)
        self.vae2 = ConditionalVae(2 * width, conditions)
        self.vae3 = ConditionalVae(4 * width, conditions)
        self.up3 = nn.ConvTranspose2d(4 * width, 2 * width, 2, stride=2)
        self.merge2 = _block(4 * width, 2 * width)
        self.up2 = nn.ConvTranspose2d(2 * width, width, 2, stride=2)
        self.merge1 = _block(2 * width, width)
        self.change = nn.Conv2d(width, 3 * outputs, 1)
        nn.init.zeros_(self.change.weight)

    def forward(
        self, frames: Tensor, condition: Tensor, noise: torch.Generator | None = None
    ) -> Prediction:
        """The frames that continue a sequence. Shapes: (B, INPUTS, 3, H, W), (B,)."""
        # In and out as changes from the last frame, so that no training goes into copying it.
        last = frames[:, -1:]
        stacked = torch.cat([frames[:, :-1] - last, last], dim=1).flatten(1, 2)
        level1 = self.down1(stacked.contiguous(memory_format=torch.channels_last))
        level2 = self.down2(level1)
        level3, loss3 = self.vae3(self.down3(level2), condition, noise)
        level2, loss2 = self.vae2(level2, condition, noise)
        level2 = self.merge2(torch.cat([level2, self.up3(level3)], dim=1))
        level1 = self.merge1(torch.cat([level1, self.up2(level2)], dim=1))
        return Prediction(last + self.change(level1).unflatten(1, (-1, 3)), loss2 + loss3)


def _block(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    first = nn.Conv2d(inputs, outputs, 3, stride, padding=1)
    second = nn.Conv2d(outputs, outputs, 3, padding=1)
    for layer in first, second:
        nn.init.kaiming_normal_(layer.weight)
    return nn.Sequential(first, nn.LeakyReLU(0.1, True), second, nn.LeakyReLU(0.1, True))
