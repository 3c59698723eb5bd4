"""The site's storage is tested on the same account and rules as its pages."""

from tests.report.conftest import account, share, small_pages

__all__ = ["account", "share", "small_pages"]
