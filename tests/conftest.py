import os

import pytest
from hypothesis import HealthCheck, settings

from blobgate.cli.local.azurite import run_azurite
from blobgate.cli.local.topic import run_topic

os.environ["GX_ANALYTICS_ENABLED"] = "false"

settings.register_profile(
    "repeatable", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("repeatable")

# Azurite learns its accounts from one environment variable, which Windows limits to 32 KB: hence the short key.
ACCOUNTS = [f"blob{number}" for number in range(1500)]
_unused = iter(ACCOUNTS)


@pytest.fixture(scope="session")
def azurite():
    """One Azurite for all tests, in memory: .blob_url, .queue_url, .connection_string(account)."""
    with run_azurite(accounts=ACCOUNTS, key="dGVzdHM1") as running:
        yield running


@pytest.fixture
def storage(azurite):
    """The connection string of an account that no other test uses. It has no containers and no queues."""
    return azurite.connection_string(next(_unused))


@pytest.fixture
def topic():
    """An Event Grid topic on loopback: .endpoint, .key, and .events, a list of the JSON objects received."""
    with run_topic() as running:
        yield running
