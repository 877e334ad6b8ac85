"""The one error that users meet."""


class OffblockError(Exception):
    """Something that the user can put right. The message names the place, the cause and the way out."""
