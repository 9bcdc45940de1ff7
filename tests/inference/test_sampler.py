"""Going on from where the chains stopped, with real Stan."""

import numpy as np
import pytest

from dagster_taste.inference import sampler as module
from dagster_taste.inference.programs import compiled
from dagster_taste.inference.sampler import Effort, Sampler
from dagster_taste.inference.toolchain import find_toolchain

# One product is chosen over another 7,500 times in 10,000.
DATA = {
    **{"W": 2, "K": 1, "basis": [[0.5], [-0.5]], "prior_sd": 1, "wins": [7500, 2500]},
    **{"N": 1, "choices": [10000], "M": 2, "weights": [1, 1], "columns": [1, 2]},
    "row_starts": [1, 3],
}


def after_one_run(effort):
    sampler = Sampler(compiled("ranking", find_toolchain()), DATA, effort, 1)
    sampler.run()
    return sampler


def chains(sampler):
    return sampler.draws["coefficient"].reshape(4, -1)


@pytest.mark.parametrize(("most_kept", "thin"), [(2000, 1), (150, 4)])
def test_each_chain_keeps_its_draws_and_needs_no_new_warm_up(monkeypatch, most_kept, thin):
    monkeypatch.setattr(module, "_MOST_KEPT", most_kept)
    sampler = after_one_run(Effort(100, 100))
    first = chains(sampler)
    sampler.run()
    sampler.run()
    assert (sampler.transitions, chains(sampler).shape) == (1600, (4, 400 // thin))
    np.testing.assert_array_equal(chains(sampler)[:, : 100 // thin], first[:, ::thin])
    # The posterior's sd is 0.023.
    np.testing.assert_allclose(chains(sampler), np.log(3), atol=0.11)
    assert chains(sampler)[:, 100 // thin :].std() == pytest.approx(0.023, rel=0.2)


def test_divergences_are_cured_by_smaller_steps_and_their_draws_are_dropped():
    sampler = after_one_run(Effort(100, 400, adapt_delta=0.11))
    assert sampler.divergences > 8
    while sampler.divergences > 8 and sampler.runs < 5:
        sampler.run()
    assert (sampler.divergences <= 8, sampler.transitions) == (True, 1600)
