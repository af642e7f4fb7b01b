"""Lists the names that programs rely on: commands, options, settings, routes, JSON fields and YAML keys.

An interface maps each owner, such as `paraphe eval` or `agent: GET /v1/tasks`, to two lists. `has` names its members,
and each fixed choice of a member as `member=choice`. `needs` names the members that a caller must give.
"""

import json
import re
from typing import Literal, get_args, get_origin

import typer


def describe(app, settings_class, openapi_documents, event_schema, file_schemas):
    interface = dict(_commands("paraphe", typer.main.get_command(app)))
    prefix = settings_class.model_config["env_prefix"]
    settings = {f"{prefix}{name}".upper(): field for name, field in settings_class.model_fields.items()}
    interface["settings"] = _entry(settings, [name for name, field in settings.items() if field.is_required()])
    for service, document in openapi_documents.items():
        interface |= {f"{service}: {owner}": entry for owner, entry in _api(document)}
    for name, schema in event_schema["$defs"].items():  # the OpenAPI documents leave out the events' fields
        interface[f"events: {name}"] = _entry(_fields(schema), ())
    for kind, schema in file_schemas.items():
        interface[f"{kind} file"] = _entry(set(_keys(schema, schema["$defs"])), schema.get("required", ()))
    return interface


def broken_promises(released, current):
    """Yields a sentence for each name that is gone, and for each one that a caller must now give."""
    for owner, entry in released.items():
        if owner not in current:
            yield f"{owner} is gone"
            continue
        for name in sorted({*entry["has"]} - {*current[owner]["has"]}):
            yield f"{owner} lost {name}"
        for name in sorted({*current[owner]["needs"]} - {*entry["needs"]}):
            yield f"{owner} now needs {name}"


def _entry(has, needs):
    return {"has": sorted(has), "needs": sorted(needs)}


def _commands(name, command):
    has, needs, position = [], [], 0
    for parameter in command.params:
        spellings = [*parameter.opts, *parameter.secondary_opts]
        if parameter.param_type_name == "argument":  # a caller knows an argument by its position only
            position += 1
            spellings = [f"argument {position}"]
        choices = _literals(parameter.type_descriptor.annotation)
        has += [*spellings, *(f"{spellings[0]}={choice}" for choice in choices)]
        needs += spellings[:1] if parameter.required else []
    yield name, _entry(has, needs)
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from _commands(f"{name} {word}", subcommand)


def _literals(annotation):
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return [value for inner in get_args(annotation) for value in _literals(inner)]


def _api(document):
    schemas, sent = document["components"]["schemas"], set()
    for path, methods in document["paths"].items():
        for method, route in methods.items():
            sent |= _reachable(route.get("requestBody"), schemas)
            yield f"{method.upper()} {re.sub(r'{[^}]+}', '{}', path)}", _route(route)
    for name, schema in schemas.items():
        # A reply may gain a field that is always there. Only a request must not come to need one.
        yield name, _entry(_fields(schema), schema.get("required", ()) if name in sent else ())


def _fields(schema):
    return [member for field in schema.get("properties", {}).items() for member in _with_choices(*field)]


def _route(route):
    named = [each for each in route.get("parameters", ()) if each["in"] != "path"]
    has = [member for each in named for member in _with_choices(each["name"], each["schema"])]
    has += [f"takes {name}" for name in _references(route.get("requestBody"))]
    for status, reply in route["responses"].items():
        if status.startswith("2"):
            has += [f"answers {status}", *(f"answers {name}" for name in _references(reply))]
    needs = [each["name"] for each in named if each["required"]]
    return _entry(has, needs + (["a body"] if route.get("requestBody", {}).get("required") else []))


def _with_choices(name, schema):
    yield name
    for variant in _variants(schema):
        for choice in variant.get("enum", [variant["const"]] if "const" in variant else ()):
            yield f"{name}={choice}"


def _variants(schema):
    """Yields a schema, each alternative that it allows, and the schemas of its items."""
    if isinstance(schema, dict):
        yield schema
        alternatives = [*schema.get("anyOf", ()), *schema.get("oneOf", ())]
        for inner in (*alternatives, schema.get("items"), schema.get("additionalProperties")):
            yield from _variants(inner)


def _references(part):
    return set(re.findall(r'"\$ref": "[^"]*/([^"/]+)"', json.dumps(part)))


def _reachable(part, schemas):
    found, waiting = set(), _references(part)
    while waiting:
        found.add(name := waiting.pop())
        waiting |= _references(schemas[name]) - found
    return found


def _keys(schema, definitions, path="", within=()):
    """Yields each key of a YAML file by its path, since the file's author never sees a class's name."""
    for variant in _variants(schema):
        name = variant.get("$ref", "").rpartition("/")[2]
        if name and name not in within:
            yield from _keys(definitions[name], definitions, path, (*within, name))
        for key, inner in variant.get("properties", {}).items():
            yield from _with_choices(f"{path}{key}", inner)
            yield from _keys(inner, definitions, f"{path}{key}.", within)
