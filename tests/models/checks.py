import numpy as np

from tests.support import briefing_of


def transcript_of(opro, problem, **briefing):
    *_, transcript = opro.propose(problem, briefing_of(**briefing))
    return transcript


def assert_branches_match_whole_lines(network, prompt, correlation):
    """Lines grown in a batch get the logits that each would get alone."""
    network.prefill(0, prompt[:5])
    network.prefill(5, prompt[5:])
    network.extend([0, 0, 0], [40, 41, 42])
    network.extend([2, 0, 0], [50, 51, 52])
    batched = network.extend([1, 0, 2, 0], [60, 61, 62, 63])
    lines = [[40, 51, 60], [42, 50, 61], [40, 52, 62], [42, 50, 63]]
    kept = len(prompt) * network.can_rewind
    alone = np.concatenate([network.prefill(kept, prompt[kept:] + line) for line in lines])
    likeness = np.corrcoef(batched, alone)[:4, 4:]
    assert likeness.argmax(axis=1).tolist() == [0, 1, 2, 3]
    assert likeness.diagonal().min() > correlation
