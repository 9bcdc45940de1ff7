"""Expected failures: each is shown as a message, never as a traceback."""


class TasteError(Exception):
    """Something the user can put right; the message says how."""


class UsageError(TasteError):
    """A command was given arguments that cannot work."""


class SettingsError(TasteError):
    """A study.toml or lab.toml is wrong, as opposed to the data."""


class ToolchainError(TasteError):
    """CmdStan could not be provisioned, or could not compile a model."""


class FitError(TasteError):
    """The sampler crashed or did not converge, or the data cannot be fitted."""


class BlockedError(TasteError):
    """A study has errors in its files or its design, so it cannot be analysed."""


def explain(error: BaseException) -> str:
    expected = isinstance(error, TasteError | OSError)
    message = str(error) if expected else f"Unexpected {type(error).__name__}: {error}"
    return message.encode(errors="backslashreplace").decode()
