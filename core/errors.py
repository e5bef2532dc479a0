"""The two ways in which a job stops early."""


class LandweaveError(Exception):
    """A fault that the user can mend. The message names the input, the cause and the remedy."""


class CancelledError(Exception):
    """The user stopped the job."""
