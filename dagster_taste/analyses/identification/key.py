"""What each sample should be called."""

from collections.abc import Collection

from .settings import IdentificationSettings


def right_names(
    samples: Collection[str], settings: IdentificationSettings
) -> dict[str, str | None]:
    """A sample's own name, unless `[spikes]` says what is in it. The control holds nothing."""
    spiked = settings.spiked(samples)
    controls = settings.controls(samples)
    return {s: None if s in controls else spiked.get(s, s) for s in samples}
