"""What each sample should be called."""

from collections.abc import Collection

from dagster_taste.quality.settings import QualitySettings
from dagster_taste.spelling import matches


def right_names(samples: Collection[str], settings: QualitySettings) -> dict[str, str | None]:
    """A sample's own name, unless `[spikes]` says what is in it. The control holds nothing."""
    spiked = {s: settings.spikes[name] for s, name in matches(settings.spikes, samples).items()}
    controls = settings.controls(samples)
    return {s: None if s in controls else spiked.get(s, s) for s in samples}
