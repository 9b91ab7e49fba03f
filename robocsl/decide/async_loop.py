"""The decision loop for asyncio, in which waiting for a result lets other tasks run."""

import asyncio
from concurrent.futures import Future
from inspect import isawaitable
from typing import Any

from robocsl.decide.background import Start
from robocsl.decide.case import Case, Reading
from robocsl.decide.loop import Decider, Decision, QueueReader, up_to_date
from robocsl.decide.sources import FunctionSource
from robocsl.decide.task import Measurement


class AsyncSource(FunctionSource):
    """Its function may also return an awaitable, such as a coroutine or a task."""

    async def take(self, measurement: Measurement) -> Reading:
        self._begin(measurement)
        if not (future := self._running[measurement.name][1]).done():
            await asyncio.wait([future])
        return self._reading(measurement.name)

    async def next_result(self) -> float:
        began = self._clock()
        await asyncio.wait(self._futures, return_when=asyncio.FIRST_COMPLETED)
        return self._since(began)

    async def close(self) -> None:
        """Cancel what is abandoned, and let it clean up, so that no task outlives the case."""
        tasks = list(filter(asyncio.isfuture, self._futures))
        self.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _as_future(self, result: object) -> Any:
        if isinstance(result, Future):
            return result if result.done() else asyncio.wrap_future(result)
        return asyncio.ensure_future(result) if isawaitable(result) else super()._as_future(result)


async def decide(
    decider: Decider, source: AsyncSource, case: Case, waiting: QueueReader
) -> tuple[Case, str | None]:
    """As `loop.decide`, for a planned policy, which asks for each prerequisite itself."""
    try:
        while True:
            case = up_to_date(case, waiting, source)
            action = decider.act(case)
            if isinstance(action, Decision):
                return case, action.label
            if isinstance(action, Measurement):
                case = case.after(await source.take(case.steps_to(action)[0]))
            elif isinstance(action, Start):
                case = case.starting(action.measurement).later(source.start(action.measurement))
                await asyncio.sleep(0)  # a task begins only when the event loop has its turn
            else:
                case = case.later(await source.next_result())
    finally:
        await source.close()
