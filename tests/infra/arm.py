"""Enough of Resource Manager to turn a compiled template into the resources that it would make."""

import hashlib
import re


class Record(dict):
    __getattr__ = dict.__getitem__


def record(value):
    if isinstance(value, dict):
        return Record({key: record(item) for key, item in value.items()})
    return [record(item) for item in value] if isinstance(value, list) else value


def short(*parts):
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:13]


def resource_id(kind, *names):
    return f"{kind}:{'/'.join(names)}"


def python_of(expression):
    """Each call gets its arguments as lambdas, because `if` and `lambda` must not evaluate all of theirs."""
    code = ""
    for token in re.findall(r"'(?:[^']|'')*'|\w+\(\)|\w+\(|\.\w+|.", expression):
        if token.startswith("'"):
            code += repr(token[1:-1].replace("''", "'"))
        elif token.startswith("."):
            code += f"[{token[1:]!r}]"
        elif token.endswith("()"):
            code += f"call({token[:-2]!r})"
        else:
            code += f"call({token[:-1]!r}, lambda: " if token.endswith("(") else ", lambda:" if token == "," else token
    return code


class Azure:
    """A resource can be read, or given a child or a role, only once it has been made."""

    def __init__(self):
        self.resources = {}
        self.written = []

    def of(self, kind):
        return [resource for resource in self.resources.values() if resource.type == f"Microsoft.{kind}"]

    def add(self, resource):
        kind, name = resource["type"], resource["name"]
        if "/" in name:
            owner = resource_id("/".join(kind.split("/")[:2]), name.split("/")[0])
            assert owner in self.resources, f"{name} does not wait for its parent"
        if "scope" in resource:
            assert resource_id(*resource["scope"].rsplit("/", 1)) in self.resources, f"{name} does not wait"
        resource = record({"properties": {}, "identity": {}} | resource)
        resource.identity["principalId"] = f"principal of {name}"
        endpoints = {service: f"https://{name}.{service}.example/" for service in ("blob", "queue", "web")}
        resource["state"] = record(
            {"primaryEndpoints": endpoints, "principalId": f"principal of {name}", "clientId": f"client of {name}"}
            | {"endpoint": f"https://{name}.example/api/events", "defaultHostName": f"{name}.example"}
            | {"ConnectionString": f"insights {name}", "subnets": [{"id": f"subnet of {name}"}]}
        )
        self.resources[resource_id(kind, name)] = resource
        return resource

    def deploy(self, template, parameters, group=None):
        """Returns the outputs. Of the resources that are free to go, the last goes first: order must not matter."""
        assert parameters.keys() <= template["parameters"].keys()
        defaults = {name: p["defaultValue"] for name, p in template["parameters"].items() if "defaultValue" in p}
        waiting = []
        for body in template["resources"]:
            scope = Scope(self, template, defaults | parameters)
            for index in range(scope.value(body["copy"]["count"]) if "copy" in body else 1):
                scope = Scope(self, template, defaults | parameters, index)
                if scope.value(body.get("condition", True)):
                    waiting.append((resource_id(body["type"], scope.value(body["name"])), body, scope))
        while waiting:
            names = {name for name, _, _ in waiting}
            free = [entry for entry in waiting if not names & set(entry[2].value(entry[1].get("dependsOn", [])))]
            waiting.remove(free[-1])
            self._make(*free[-1][1:], group)
        return Scope(self, template, defaults | parameters).value(template.get("outputs", {}))

    def _make(self, body, scope, group):
        group = scope.value(body.get("resourceGroup", group))
        if body["type"] == "Microsoft.Resources/deployments":
            given = {name: entry["value"] for name, entry in scope.value(body["properties"]["parameters"]).items()}
            outputs = self.deploy(body["properties"]["template"], given, group)
            self.add({"type": body["type"], "name": scope.value(body["name"])}).state["outputs"] = record(outputs)
        else:
            self.written.append(self.add(scope.value(body) | {"group": group}))


class Scope:
    def __init__(self, azure, template, parameters, index=0):
        self.azure, self.template, self.parameters, self.index = azure, template, parameters, index
        self.bound = {}

    def value(self, given):
        if isinstance(given, dict):
            return {self.value(key): self.value(item) for key, item in given.items()}
        if isinstance(given, list):
            return [self.value(item) for item in given]
        if isinstance(given, str) and given.startswith("["):
            return eval(python_of(given[1:-1]), {"call": self.call})
        return given

    def call(self, name, *lazy):
        if name == "if":
            return lazy[1]() if lazy[0]() else lazy[2]()
        if name == "lambda":
            return lambda item: self.bound.update({lazy[0](): item}) or lazy[1]()
        resources = self.azure.resources
        functions = {
            "parameters": lambda key: self.parameters[key],
            "variables": lambda key: self.value(self.template["variables"][key]),
            "lambdaVariables": self.bound.get,
            "copyIndex": lambda: self.index,
            "subscription": lambda: {"id": "/subscriptions/ours", "subscriptionId": "ours"},
            "resourceId": resource_id,
            "subscriptionResourceId": resource_id,
            "extensionResourceId": lambda _, *rest: resource_id(*rest),
            "reference": lambda key, _, full=None: resources[key] if full else resources[key].state,
            "list": lambda key, _: {"properties": self.app_settings(key)},
            "listKeys": lambda key, _: {"keys": [{"value": f"KEY of {key}"}], "systemKeys": {"blobs_extension": "KEY"}},
            "uniqueString": short,
            "guid": short,
            "format": str.format,
            "split": str.split,
            "replace": str.replace,
            "length": len,
            "string": str,
            "sub": int.__sub__,
            "empty": lambda item: not item,
            "not": lambda item: not item,
            "null": lambda: None,
            "coalesce": lambda first, second: second if first is None else first,
            "tryGet": lambda items, at: items[at] if at < len(items) else None,
            "concat": lambda first, second: first + second,
            "union": lambda first, second: first | second,
            "filter": lambda items, keep: list(filter(keep, items)),
            "map": lambda items, change: list(map(change, items)),
            "createArray": lambda *items: list(items),
            "createObject": lambda *items: dict(zip(items[::2], items[1::2], strict=True)),
        }
        return functions[name](*(argument() for argument in lazy))

    def app_settings(self, path):
        app = path.partition(":")[2].partition("/")[0]
        current = self.azure.resources.get(resource_id("Microsoft.Web/sites/config", app, "appsettings"))
        return current.properties if current else {}
