"""A user's async function as the source of readings. Waiting for it lets other tasks run."""

import asyncio
from concurrent.futures import Future
from inspect import isawaitable
from typing import Any, cast

from robocsl.decide.background import Start
from robocsl.decide.case import Case, Reading
from robocsl.decide.loop import Action, Decider, QueueReader, decision_loop
from robocsl.decide.sources import FunctionSource
from robocsl.decide.task import Measurement


class AsyncSource(FunctionSource):
    """Its function may also return an awaitable, such as a coroutine or a task."""

    async def decide(
        self, decider: Decider, case: Case, waiting: QueueReader
    ) -> tuple[Case, str | None]:
        """Run the decision loop. What is abandoned is cancelled, so no task outlives the case."""
        loop, result = decision_loop(decider, case, waiting, self), None
        try:
            while True:
                result = await self._carry_out(loop.send(result))
        except StopIteration as end:
            return cast(tuple[Case, str | None], end.value)
        finally:
            tasks = list(filter(asyncio.isfuture, self._futures))
            self.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _carry_out(self, action: Action) -> Reading | float:
        if isinstance(action, Measurement):
            self._begin(action)
            if not (future := self._running[action.name][1]).done():
                await asyncio.wait([future])
            return self._reading(action.name)
        if isinstance(action, Start):
            seconds = self.start(action.measurement)
            await asyncio.sleep(0)  # a task begins only when the event loop has its turn
            return seconds
        began = self._clock()
        await asyncio.wait(self._futures, return_when=asyncio.FIRST_COMPLETED)
        return self._since(began)

    def _as_future(self, result: object) -> Any:
        if isinstance(result, Future):
            return result if result.done() else asyncio.wrap_future(result)
        return asyncio.ensure_future(result) if isawaitable(result) else super()._as_future(result)
