"""A command that follows a run outlasts an evaluator that restarts, up to its last report."""

import asyncio

from paraphe.service.errors import ServiceError
from paraphe.workflows.runs import RunFollower, evaluator_client


def test_a_report_is_asked_for_again_if_the_evaluator_is_away(stack):
    run_id, outages = stack.start(tasks=["fiche"]), [ServiceError("The evaluator did not answer.")]

    async def follow():
        async with evaluator_client(stack.settings) as evaluator:
            report = evaluator.report

            async def report_after_an_outage(*arguments):
                if outages:
                    raise outages.pop()
                return await report(*arguments)

            evaluator.report = report_after_an_outage
            header = await evaluator.run(run_id)
            return await RunFollower(evaluator, None, lambda *_: None).finish(header)

    assert asyncio.run(follow()).run.verdict == "pass"
    assert outages == []
