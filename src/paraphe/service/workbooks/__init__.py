"""Reads Excel workbooks, in one way for the agent that looks at one and for the grader that checks it."""
