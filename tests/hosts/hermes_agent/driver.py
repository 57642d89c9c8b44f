"""Calls Hermes' tools without its agent loop: one call a line in, one outcome a line out."""

import json
import os
import sys

outcomes = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)


def in_later_order(tool, args, **ids):
    """Later versions of Hermes run `pre_tool_call` inside `tool_execution`."""
    from hermes_cli.middleware import run_tool_execution_middleware
    from hermes_cli.plugins import resolve_pre_tool_block
    from tools.registry import registry

    def run(args):
        refusal = resolve_pre_tool_block(tool, args, **ids)
        return json.dumps({"error": refusal}) if refusal else registry.dispatch(tool, args, task_id=ids["task_id"])

    return run_tool_execution_middleware(tool, args, run, **ids)


def serve():
    from agent.shell_hooks import register_from_config
    from hermes_cli.config import load_config
    from model_tools import handle_function_call
    from tools.terminal_tool import set_approval_callback

    register_from_config(load_config(), accept_hooks=True)
    for line in sys.stdin:
        call, prompts = json.loads(line), []

        def person(_, description, call=call, prompts=prompts, **__):
            prompts.append(description)
            return call["answer"]

        set_approval_callback(person)
        route = in_later_order if call["later"] else handle_function_call
        result = route(call["tool"], call["args"], **call["ids"])
        result = json.loads(result) if isinstance(result, str) else result
        print(json.dumps({"result": result, "prompts": prompts}), file=outcomes, flush=True)


serve()
