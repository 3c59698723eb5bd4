"""Exceptions, split by who must act. A problem in a file is never one: it is data in the Result."""


class BlobgateError(Exception):
    """The base of everything that blobgate raises on purpose."""


class RulesError(BlobgateError):
    """The rule author must act. The message names the file, the check and the fix."""


class MissingParameter(RulesError):
    """A check needs a parameter that has no value. That is no fault in a suite which has no route yet."""


class Outage(BlobgateError):
    """Something we depend on is away. Trying again later may work."""
