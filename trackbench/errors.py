"""The exceptions that users are meant to see."""


class TrackbenchError(Exception):
    """Something the user can fix. The message names the file or value, and the next step.

    Example:
        >>> import trackbench
        >>> try:
        ...     trackbench.open_dataset("demo", sequences=["blurr"])
        ... except trackbench.TrackbenchError as error:
        ...     print(error)
        demo has no sequence 'blurr' here; try blur
    """


class TrackerError(TrackbenchError):
    """A tracker raised, hung, crashed or gave a malformed reply.

    A tracker can raise it too, to fail a sequence with a message and no traceback.

    Example:
        >>> issubclass(TrackerError, TrackbenchError)
        True
    """
