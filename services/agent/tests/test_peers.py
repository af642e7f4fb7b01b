"""Checks how an agent keeps its leases. tests/test_trial_agents.py has real agents take over from each other."""

import asyncio
from unittest.mock import AsyncMock, Mock

from psycopg.errors import ReadOnlySqlTransaction

from paraphe.agent.peers import Peers
from paraphe.service.settings import Settings


def test_an_agent_goes_on_renewing_its_leases_after_an_unexpected_error():
    async def scenario():
        renewed, faults = asyncio.Event(), [ReadOnlySqlTransaction("as during a failover")]

        async def renew(_):
            if faults:
                raise faults.pop()
            renewed.set()
            return []

        store = Mock(leases=Mock(renew=renew, take_expired=AsyncMock(return_value=[])))
        settings = Settings(token="t" * 32, lease_seconds=0.01)
        async with Peers(settings, store, True, AsyncMock(), dict).running():
            await asyncio.wait_for(renewed.wait(), 20)

    asyncio.run(scenario())
