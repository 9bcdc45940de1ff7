import pytest
from click.testing import CliRunner
from scipy import stats

from dagster_taste.analyses.forced_choice.model.protocols import PROTOCOLS
from dagster_taste.cli import main
from dagster_taste.kinds.forced_choice.commands import forced_choice_power
from dagster_taste.kinds.preference.commands import preference_power
from dagster_taste.kinds.profile.power import ProfileSize, Variances, chance_of_detection
from dagster_taste.planning.options import smallest
from dagster_taste.planning.trial_plan import Trial


def test_among_widely_varied_products_power_is_that_of_a_z_test():
    chance = chance_of_detection(ProfileSize(12, 6, 2, 1), Variances(1, 0.5, 5), 0.8, alone=False)
    assert chance == pytest.approx(stats.norm.cdf(0.8 / (2 * 0.75 / 12) ** 0.5 - 1.96), abs=0.04)


def test_pooling_makes_a_lone_difference_harder_and_no_difference_rare():
    size, variances = ProfileSize(12, 6, 2, 1), Variances(1, 0.5, 1)
    assert chance_of_detection(size, variances, 0.8, alone=True) < 0.45
    assert chance_of_detection(size, variances, 0, alone=True) < 0.01


def test_single_forced_choices_have_the_exact_power():
    # ISO 4120 asks for 23 right of 50.
    assert stats.binom.sf(22, 50, 1 / 3) < 0.05 < stats.binom.sf(21, 50, 1 / 3)
    chance = forced_choice_power(Trial(50, 1), PROTOCOLS["triangle"], 1.5)
    assert chance == pytest.approx(stats.binom.sf(22, 50, 0.5065), abs=0.002)


def test_preference_is_binomial_without_effects_and_needs_batches_with_them():
    plain = Trial(100, 1, 1, 1, panelist_sd=0, batch_sd=0, pair_sd=0)
    assert preference_power(plain, 0.63) == pytest.approx(stats.binom.sf(59.5, 100, 0.63), abs=0.05)
    assert (
        preference_power(Trial(400, 1, 2), 0.65)
        < 0.3
        < 0.85
        < preference_power(Trial(400, 1, 12), 0.65)
    )


def test_the_search_finds_the_first_size_that_is_enough():
    assert [smallest(lambda n: n / 100, wanted, 3, 90) for wanted in (0.01, 0.37, 0.95)] == [
        3,
        37,
        None,
    ]


def test_the_command_answers_and_asks_for_what_it_needs():
    result = CliRunner().invoke(main, ["power", "--kind", "2-afc", "--d-prime", "1"])
    assert "Chance of detecting a d′ of 1: 96%" in result.stdout
    result = CliRunner().invoke(main, ["power", "--difference", "1"])
    assert (result.exit_code, "--noise (or --like STUDY)" in result.output) == (2, True)
