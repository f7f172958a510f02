"""The paper's three losses: contrastive (FOC), matching (FOM) and sequence modelling."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from srtui.models.botfip.network import FEATURES, Botfip
from srtui.models.botfip.tokenizer import PAD


def sequence_loss(model: Botfip, image: Tensor, tokens: Tensor) -> Tensor:
    """The nats that it takes to spell all the trees."""
    logits = model.next_tokens(tokens[:, :-1], image).float().flatten(0, 1)
    targets = tokens[:, 1:].flatten()
    # On a GPU, the loss's own sum would be taken by a single block of threads.
    return functional.cross_entropy(logits, targets, ignore_index=PAD, reduction="none").sum()


class Queue(nn.Module):
    """The latest pairs, which join a batch's own as the negatives of both paired losses.

    Its features are stale, and a model can push them all away just by drifting. That gains it the
    logarithm of 1 + length / pairs, so at a high learning rate the queue should be the shorter.
    """

    images: Tensor
    trees: Tensor
    tokens: Tensor

    def __init__(self, length: int, token_count: int) -> None:
        super().__init__()
        self.register_buffer("images", torch.zeros(length, FEATURES))
        self.register_buffer("trees", torch.zeros(length, FEATURES))
        self.register_buffer("tokens", torch.full((length, token_count), PAD))

    def losses(
        self, model: Botfip, image: Tensor, tokens: Tensor, constants: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The contrastive and the matching loss of these pairs, which then join the queue."""
        count, length = len(tokens), len(self.tokens)
        own_images, own_trees = model.image_features(image), model.tree_features(tokens, constants)
        images, trees = torch.cat([own_images, self.images]), torch.cat([own_trees, self.trees])
        known = torch.cat([tokens, self.tokens])
        # Another pair with the same tree is not a negative, nor is a place not yet filled.
        is_negative = (tokens[:, None] != known).any(dim=2) & (known[:, 0] != PAD)
        counts = is_negative | torch.eye(count, len(known), dtype=torch.bool, device=known.device)
        sharpness = model.log_sharpness.clamp(max=4.6).exp()
        to_trees, to_images = (
            (sharpness * (own @ others.T).float()).masked_fill(~counts, -torch.inf)
            for own, others in ((own_images, trees), (own_trees, images))
        )
        own = torch.arange(count, device=known.device)
        contrastive = functional.cross_entropy(torch.cat([to_trees, to_images]), own.repeat(2))

        # Matching learns most from the wrong trees that the contrastive heads like best.
        odds = to_trees.detach().softmax(dim=1).clamp(min=1e-6) * is_negative
        # As `multinomial`, whose checks may make the host wait for a GPU.
        wrong = known[(odds / torch.empty_like(odds).exponential_()).argmax(dim=1)]
        logits = model.match(torch.cat([tokens, wrong]), image.repeat(2, 1, 1)).float()
        truth = (torch.arange(2 * count, device=known.device) < count).float()
        matching = functional.binary_cross_entropy_with_logits(logits, truth)

        self.images, self.trees = images[:length].detach(), trees[:length].detach()
        self.tokens = known[:length]
        return contrastive, matching
