"""The exceptions that users are meant to see."""


class TrackbenchError(Exception):
    """Something the user can fix. The message names the file or value, and the next step."""


class TrackerError(TrackbenchError):
    """A tracker raised, hung, crashed or gave a malformed reply."""
