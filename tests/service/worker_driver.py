"""Plays the Functions host to Microsoft's worker library, under Python 3.13.

Reads a list of [function, argument] on standard input, and prints what was indexed and how each call went.
"""

import asyncio
import json
import sys
from types import SimpleNamespace

import azure_functions_runtime as worker


class Message(SimpleNamespace):
    """The library ships no protocol buffers. A record of keywords serves for each."""

    Success, Failure = "success", "failure"
    out, inout, undefined = 1, 2, 0

    def WhichOneof(self, group):
        return next(reversed(vars(self)), None)


setattr(Message, "in", 0)


class Protos:
    def __getattr__(self, name):
        return Message


def request(**kind):
    return Message(request=Message(**kind), properties={"protos": Protos(), "host": "127.0.0.1"})


def typed(trigger, argument):
    if trigger == "blobTrigger":
        content = json.dumps({"Connection": "DATA_STORAGE", "ContainerName": "data", "BlobName": argument})
        binding = Message(version="1.0", source="AzureStorageBlobs", content_type="application/json", content=content)
        return Message(model_binding_data=binding)
    if trigger == "httpTrigger":
        body = Message(bytes=argument["body"].encode())
        return Message(http=Message(method="POST", url="/", headers={}, params={}, query=argument["query"], body=body))
    return Message(**{"json" if trigger == "timerTrigger" else "string": json.dumps(argument)})


async def invoke(function, argument):
    [trigger] = [binding for binding in map(json.loads, function.raw_bindings) if binding["direction"] == "IN"]
    invocation = Message(
        invocation_id="1",
        function_id=function.function_id,
        input_data=[Message(name=trigger["name"], data=typed(trigger["type"], argument))],
        trigger_metadata={"Id": Message(string="m1"), "DequeueCount": Message(json="1")},
        trace_context=Message(trace_parent="", trace_state="", attributes={}),
        retry_context=Message(retry_count=0, max_retry_count=0, exception=None),
    )
    response = await worker.invocation_request(request(invocation_request=invocation))
    assert response.result.status == Message.Success, response.result.exception
    return (http := getattr(response.return_value, "http", None)) and [http.status_code, http.body.bytes.decode()]


async def main(project):
    sys.path.append(project)
    worker.start_threadpool_executor()
    init = Message(capabilities={}, function_app_directory=project)
    response = await worker.worker_init_request(request(worker_init_request=init))
    assert response.result.status == Message.Success, response.result.exception
    indexed = await worker.functions_metadata_request(request(functions_metadata_request=init))
    functions = {function.name: function for function in indexed.function_metadata_results}
    answers = [await invoke(functions[name], argument) for name, argument in json.load(sys.stdin)]
    bindings = {name: json.loads(function.raw_bindings[0]) for name, function in functions.items()}
    heavy = [name for name in ("great_expectations", "pandas", "pyarrow") if name in sys.modules]
    print(json.dumps({"bindings": bindings, "answers": answers, "heavy": heavy}))


asyncio.run(main(sys.argv[1]))
