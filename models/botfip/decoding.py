"""From a picture to trees."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from srtui.models.botfip.network import Botfip, Pictures
from srtui.models.botfip.tokenizer import BOS, PAD, SPECIALS
from srtui.models.botfip.trees import INPUTS, Tree, input_count, symbols_of, tree_of


class Guess(NamedTuple):
    tree: Tree
    confidence: float  # the probability that the decoder gives it


@torch.inference_mode()
def likeliest_trees(model: Botfip, picture: Pictures, count: int) -> list[Guess]:
    """A beam search over the valid trees that use each of one picture's inputs. Best first."""
    image, tokenizer = model.image_encoder(picture), model.tokenizer
    inputs, device = picture.inputs, image.device
    arities = model.embedder.arities
    is_barred = torch.arange(len(arities), device=device) < len(SPECIALS)
    is_barred[tokenizer.numbers[INPUTS[1]]] = inputs == 1

    tokens, pasts = torch.full((1, 1), BOS, device=device), None  # [beam, token]
    scores, gaps = torch.zeros(1, device=device), torch.ones(1, dtype=torch.long, device=device)
    found: list[tuple[float, Tree]] = []
    while len(tokens):
        logits, pasts = model.step(tokens, image, pasts)
        gaps_after = gaps[:, None] + arities - 1  # the children that are still to come
        has_no_room = tokens.shape[1] + 1 + gaps_after > tokenizer.most_nodes
        totals = scores[:, None] + logits.masked_fill(
            is_barred | has_no_room, -torch.inf
        ).log_softmax(1)
        scores, best = totals.flatten().topk(min(count, totals.numel()))
        # A beam only loses probability, so one below the trees in hand cannot displace any.
        is_hopeful = scores > (found[count - 1][0] if len(found) >= count else -torch.inf)
        scores, best = scores[is_hopeful], best[is_hopeful]
        beams, symbols = best // len(arities), best % len(arities)
        tokens, gaps = torch.cat([tokens[beams], symbols[:, None]], 1), gaps_after[beams, symbols]
        is_whole = gaps == 0
        for score, row in zip(scores[is_whole].tolist(), tokens[is_whole].tolist(), strict=True):
            if (tree := tree_of(tokenizer.sequence(row))) and input_count(tree) == inputs:
                found.append((score, tree))
        found.sort(reverse=True)
        tokens, scores, gaps = tokens[~is_whole], scores[~is_whole], gaps[~is_whole]
        pasts = pasts[:, beams[~is_whole]]
    return [Guess(tree, math.exp(score)) for score, tree in found[:count]]


@torch.inference_mode()
def confidences(model: Botfip, picture: Pictures, trees: Sequence[Tree]) -> list[float]:
    """The probability that the decoder gives each tree, for one picture."""
    image = model.image_encoder(picture)
    rows = model.tokenizer.rows(list(map(symbols_of, trees)))
    tokens = torch.as_tensor(rows, device=image.device)
    logits, targets = model.next_tokens(tokens[:, :-1], image).mT, tokens[:, 1:]
    nats = functional.cross_entropy(logits, targets, ignore_index=PAD, reduction="none")
    return list(nats.sum(dim=1).neg().exp().tolist())


@torch.inference_mode()
def free_sequences(model: Botfip, pictures: Pictures) -> list[list[str]]:
    """For each picture the likeliest token each time, with nothing to keep the sequence regular."""
    image = model.image_encoder(pictures)
    tokens = torch.full((len(image), 1), BOS, device=image.device)
    pasts: Tensor | None = None
    for _ in range(model.tokenizer.most_nodes):
        logits, pasts = model.step(tokens, image, pasts)
        tokens = torch.cat([tokens, logits.argmax(dim=1, keepdim=True)], dim=1)
    return [model.tokenizer.sequence(row) for row in tokens.tolist()]
