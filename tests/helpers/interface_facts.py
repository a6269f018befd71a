"""What a caller can rely on, as one-line facts. At a release, add its output to released-interface.txt."""

import inspect
from importlib import import_module

from typer.main import get_command

PROGRAMS = {
    "sinuhe": "sinuhe.cli.main",
    "sinuhe-server": "sinuhe_server.cli",
    "sinuhe-client": "sinuhe_clients.cli",
}
# What the docs import from outside the two `__all__`s
TAUGHT = {
    "sinuhe.lm.arpa": ["write_arpa"],
    "sinuhe.lm.query": ["LanguageModel", "advance", "finish", "start_state"],
    "sinuhe.storage.directory": ["ModelDirectory"],
}
TAUGHT_MEMBERS = {"ModelDirectory": ["load_arrays", "load_vocabulary"]}


def facts():
    """A subject and a claim, split by ": ". Only claims that start with "requires" bind the caller."""
    for program, module in PROGRAMS.items():
        yield from _of_command(program, get_command(import_module(module).app))
    exported = {module: import_module(module).__all__ for module in ("sinuhe", "sinuhe.embeddings")}
    for module, names in (exported | TAUGHT).items():
        for name in names:
            yield from _of_object(f"{module}.{name}", getattr(import_module(module), name))


def _of_command(subject, command):
    yield f"{subject}: exists"
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    for parameter in command.params:
        if parameter in arguments:
            names = [f"argument {arguments.index(parameter) + 1}"]
        else:
            names = parameter.opts + parameter.secondary_opts
        for name in names:
            yield f"{subject}: {'switch' if getattr(parameter, 'is_flag', False) else 'takes'} {name}"
            if parameter.multiple or parameter.nargs == -1:
                yield f"{subject}: repeats {name}"
            if parameter.envvar:
                yield f"{subject}: reads {name} from {parameter.envvar}"
            if parameter.required:
                yield f"{subject}: requires {name}"
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from _of_command(f"{subject} {name}", subcommand)


def _of_object(subject, thing):
    yield f"{subject}: exists"
    if isinstance(thing, dict):
        yield from (f"{subject}: holds {key}" for key in thing)
    elif inspect.isclass(thing) and issubclass(thing, Exception):
        yield from (f"{subject}: is a {base.__name__}" for base in thing.__mro__[1:-2])
    elif callable(thing):
        yield from _of_signature(subject, thing)
        if inspect.isclass(thing):
            for name in TAUGHT_MEMBERS.get(thing.__name__) or _members(thing):
                member = getattr(thing, name, None)
                if inspect.isroutine(member):
                    yield from _of_object(f"{subject}.{name}", member)
                else:
                    yield f"{subject}.{name}: exists"


def _members(kind):
    names = {*dir(kind), *getattr(kind, "__dataclass_fields__", ())} - set(dir(tuple))
    return sorted(name for name in names if not name.startswith("_") or name == "__enter__")


def _of_signature(subject, function):
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    for position, parameter in enumerate(parameters, 1):
        if parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
            continue
        yield f"{subject}: takes {parameter.name}="
        if parameter.kind != parameter.KEYWORD_ONLY:
            yield f"{subject}: takes {parameter.name} in place {position}"
        if parameter.default is parameter.empty:
            yield f"{subject}: requires {parameter.name}"


if __name__ == "__main__":
    print(*facts(), sep="\n")
