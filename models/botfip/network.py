"""The model: a ViT for pictures, and one stack of layers that is both OTS encoder and decoder.

Shapes: B pairs, P patches and a summary, T tokens, K constants, W the width.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from srtui.models.botfip.data.pairs import picture_shape
from srtui.models.botfip.pictures import CAPTION_LENGTH, LEVELS_PER_UNIT, Picture
from srtui.models.botfip.settings import Settings
from srtui.models.botfip.tokenizer import CLS, ENC, PAD, Tokenizer

FEATURES = 64  # of the space in which pictures and trees are compared
# On a CPU, GELU and biases would take a quarter of each training step.
_LAYER: dict[str, Any] = {"dropout": 0.0, "bias": False, "batch_first": True, "norm_first": True}


class Pictures(NamedTuple):
    pixels: Tensor  # [B, channel, height, width], in standard deviations
    captions: Tensor  # [B, CAPTION_LENGTH]

    @classmethod
    def of(cls, pixels: object, captions: object, device: torch.device | None = None) -> Pictures:
        """From arrays as they are stored."""
        levels, notes = (
            torch.as_tensor(part, device=device).float() for part in (pixels, captions)
        )
        return cls(levels / LEVELS_PER_UNIT, notes)

    @classmethod
    def of_one(cls, picture: Picture, device: torch.device | None = None) -> Pictures:
        return cls.of(picture.pixels[None], picture.caption[None], device)

    @property
    def inputs(self) -> int:
        """Of the first picture."""
        return 1 + int(self.captions[0, 0])

    def noisy(self, deviation: float | Tensor) -> Pictures:
        return self._replace(pixels=self.pixels + deviation * torch.randn_like(self.pixels))

    def blank(self) -> Pictures:
        """With nothing left but the number of inputs."""
        captions = functional.pad(self.captions[:, :1], (0, CAPTION_LENGTH - 1))
        return Pictures(torch.zeros_like(self.pixels), captions)


def _feed_forward(features: int, width: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(features, width), nn.GELU(), nn.Linear(width, outputs))


class ImageEncoder(nn.Module):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        size, (channels, height, side) = settings.model, picture_shape(settings.data)
        self.patch, width = size.patch, size.widths[0]
        # Pixels lie differently for one input and for two, so each has its own projection.
        self.patches = nn.Linear(2 * channels * size.patch**2, width)
        self.caption = _feed_forward(CAPTION_LENGTH, width, width)
        self.places = nn.Parameter(0.5 * torch.randn(1 + height * side // size.patch**2, width))
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(width, size.heads, 4 * width, **_LAYER)
            for _ in range(size.image_layers)
        )
        self.norm = nn.LayerNorm(width)
        # It runs once for a whole beam, so it can afford to be wider than the decoder.
        self.outlet = nn.Identity() if width == size.width else nn.Linear(width, size.width)

    def forward(self, pictures: Pictures) -> Tensor:
        """[B, P, W], the summary first."""
        patch, has_two = self.patch, pictures.captions[:, :1, None]
        cut = pictures.pixels.unfold(2, patch, patch).unfold(3, patch, patch)
        patches = cut.permute(0, 2, 3, 1, 4, 5).flatten(3).flatten(1, 2)
        patches = torch.cat([patches * (1 - has_two), patches * has_two], dim=2)
        summary = self.caption(pictures.captions)[:, None]
        states = torch.cat([summary, self.patches(patches)], dim=1) + self.places
        for layer in self.layers:
            states = layer(states)
        image: Tensor = self.outlet(self.norm(states))
        return image


class MixupEmbedder(nn.Module):
    """Embeds tokens and constants apart, and joins them in one sequence.

    A token also carries the parent of the node that comes next, and on which side that hangs:
    a small model would spend its layers working this out from a breadth-first order.
    """

    arities: Tensor

    def __init__(self, tokenizer: Tokenizer, width: int) -> None:
        super().__init__()
        symbols, length = len(tokenizer.symbols), tokenizer.most_nodes + 1
        self.register_buffer("arities", torch.tensor(tokenizer.arities), persistent=False)
        self.symbols, self.places = nn.Embedding(symbols, width), nn.Embedding(length, width)
        self.parents = nn.Embedding(2 * symbols, width)
        self.parent_places = nn.Embedding(length, width)
        self.constants = _feed_forward(1, width, width)
        self.constant_places = nn.Embedding(2 * length, width)

    def forward(self, tokens: Tensor, constants: Tensor | None = None) -> Tensor:
        """[B, T, W] or, with constants that are padded with NaN, [B, T + K, W]."""
        places = torch.arange(tokens.shape[1], device=tokens.device)
        arities = self.arities[tokens]
        children = arities.cumsum(dim=1)  # of the nodes so far
        is_open = children > places
        parent = (children[:, None, :] <= places[:, None]).sum(dim=2) * is_open
        is_right = (arities.gather(1, parent) == 2) & (children.gather(1, parent) == places + 1)
        slot = (2 * tokens.gather(1, parent) + is_right) * is_open
        states = self.symbols(tokens) + self.places(places)
        states = 0.3 * (states + self.parents(slot) + self.parent_places(parent))
        if constants is None:
            return torch.as_tensor(states)
        values = self.constants(constants.nan_to_num().asinh()[..., None])
        return torch.cat([states, values + 0.3 * self.constant_places.weight[: values.shape[1]]], 1)


class SequenceLayer(nn.TransformerDecoderLayer):
    """A decoder layer that can skip the picture, and can go on from the tokens before."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__(width, heads, 4 * width, **_LAYER)

    def run(
        self, states: Tensor, image: Tensor | None, hidden: Tensor | None, past: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """The new states, and the `past` for the next token. `hidden` masks keys: [B, T, T]."""
        keys = queries = self.norm1(states)
        if past is not None:
            keys = torch.cat([past, keys], dim=1)
        if hidden is not None and hidden.dim() == 3:
            hidden = hidden.repeat_interleave(self.self_attn.num_heads, dim=0)
        seen, _ = self.self_attn(queries, keys, keys, attn_mask=hidden, need_weights=False)
        states = states + seen
        if image is not None:
            # Sequences that share a picture go in as one, so that it is projected only once.
            queries = self.norm2(states).reshape(len(image), -1, states.shape[2])
            seen, _ = self.multihead_attn(queries, image, image, need_weights=False)
            states = states + seen.reshape(states.shape)
        return states + self.linear2(self.activation(self.linear1(self.norm3(states)))), keys


class Botfip(nn.Module):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        size = settings.model
        self.settings, self.tokenizer = settings, Tokenizer(settings.data.trees)
        self.image_encoder = ImageEncoder(settings)
        self.embedder = MixupEmbedder(self.tokenizer, size.width)
        self._layers = [SequenceLayer(size.width, size.heads) for _ in range(size.sequence_layers)]
        self.layers = nn.ModuleList(self._layers)
        self.norm = nn.LayerNorm(size.width)
        self.token_head = nn.Linear(size.width, len(self.tokenizer.symbols))
        self.matching_head = _feed_forward(size.width, size.width, 1)
        self.image_head = nn.Linear(size.width, FEATURES)
        self.tree_head = nn.Linear(size.width, FEATURES)
        self.log_sharpness = nn.Parameter(torch.tensor(2.6))  # of the contrastive loss

    def image_features(self, image: Tensor) -> Tensor:
        """[B, FEATURES], of unit length."""
        return functional.normalize(self.image_head(image[:, 0]).float(), dim=1)

    def tree_features(self, tokens: Tensor, constants: Tensor) -> Tensor:
        """[B, FEATURES], of unit length. The picture is not seen."""
        summary = self._summary(CLS, tokens, constants, None)
        return functional.normalize(self.tree_head(summary).float(), dim=1)

    def match(self, tokens: Tensor, image: Tensor) -> Tensor:
        """[B]: the log odds that each tree, its constants masked, drew its picture."""
        return torch.as_tensor(self.matching_head(self._summary(ENC, tokens, None, image))[:, 0])

    def next_tokens(self, tokens: Tensor, image: Tensor) -> Tensor:
        """[B, T, symbol]: after each token, the logits of the next."""
        length = tokens.shape[1]
        later = torch.ones(length, length, dtype=torch.bool, device=tokens.device).triu(1)
        return torch.as_tensor(self.token_head(self._run(self.embedder(tokens), image, later)))

    def step(self, tokens: Tensor, image: Tensor, pasts: Tensor | None) -> tuple[Tensor, Tensor]:
        """The last of `next_tokens`, and the [layer, B, T, W] pasts that the next step needs."""
        states, kept = self.embedder(tokens)[:, -1:], []
        for number, layer in enumerate(self._layers):
            states, past = layer.run(states, image, None, None if pasts is None else pasts[number])
            kept.append(past)
        return self.token_head(self.norm(states[:, 0])), torch.stack(kept)

    def _summary(
        self, task: int, tokens: Tensor, constants: Tensor | None, image: Tensor | None
    ) -> Tensor:
        tokens = functional.pad(tokens[:, 1:], (1, 0), value=task)
        is_padding = tokens == PAD
        if constants is not None:
            is_padding = torch.cat([is_padding, constants.isnan()], dim=1)
        hidden = is_padding[:, None].expand(-1, is_padding.shape[1], -1)
        return self._run(self.embedder(tokens, constants), image, hidden)[:, 0]

    def _run(self, states: Tensor, image: Tensor | None, hidden: Tensor) -> Tensor:
        for layer in self._layers:
            states, _ = layer.run(states, image, hidden, None)
        return torch.as_tensor(self.norm(states))
