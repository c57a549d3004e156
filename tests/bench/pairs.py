"""The baseline for event-driven modules: every allowed pair of handlers, with random arguments."""

import random
import re
import string
from dataclasses import dataclass
from itertools import pairwise


@dataclass(frozen=True)
class Graph:
    setup: str
    handlers: list[str]
    successors: dict[str, list[str]]

    def after(self, previous: str) -> list[str]:
        return self.successors.get(previous, self.handlers)

    def allows(self, calls: list[str]) -> bool:
        return calls[0] == self.setup and all(later in self.after(earlier) for earlier, later in pairwise(calls))

    def lead_in(self, handler: str) -> list[str]:
        """The fewest calls after which a handler may come."""
        ways = [[self.setup]]
        while handler not in self.after(ways[0][-1]):
            ways += [[*ways[0], later] for later in self.after(ways[0][-1])]
            ways.pop(0)
        return ways[0]


@dataclass(frozen=True)
class Prototype:
    result: str
    parameters: list[str]


def read_prototypes(header: str) -> dict[str, Prototype]:
    found = re.findall(r"^([\w ]+) (\w+)\((.*)\);$", header, re.MULTILINE)
    return {name: Prototype(result, [] if own == "void" else own.split(", ")) for result, name, own in found}


def read_graph(directives: str, prototypes: dict[str, Prototype]) -> Graph:
    (setup,) = re.findall(r"^setup (\w+)", directives, re.MULTILINE)
    rules = re.findall(r"^after (.*) allow (.*)", directives, re.MULTILINE)
    successors = {name: allowed.split(", ") for earlier, allowed in rules for name in earlier.split(", ")}
    return Graph(setup, [name for name in prototypes if name.startswith("on_")], successors)


def random_value(choice: random.Random, declaration: str) -> str:
    if "*" in declaration:
        return '"' + "".join(choice.choices(string.ascii_lowercase, k=choice.randrange(20))) + '"'
    if declaration.startswith("bool"):
        return choice.choice(["true", "false"])
    if declaration.startswith("enum"):
        return str(choice.randrange(3))
    # Half are small, since those are likelier to mean something.
    bits = 7 if "8_t" in declaration or declaration.startswith("char") else 15
    return str(choice.randrange(choice.choice([8, 1 << bits])))


def write_pairs(graph: Graph, prototypes: dict[str, Prototype], variables: list[str]) -> str:
    """Each step asks for its result and for every variable, and each stub gives a random answer."""
    choice = random.Random(1)
    stubs = [name for name, own in prototypes.items() if name not in graph.handlers and own.result != "void"]
    checks = ", ".join(f"{variable} = ?" for variable in variables)

    def step(name: str) -> str:
        arguments = ", ".join(random_value(choice, parameter) for parameter in prototypes[name].parameters)
        answers = ", ".join(f"{stub}() = {random_value(choice, prototypes[stub].result)}" for stub in stubs)
        return f"  {name}({arguments}) given {answers} => ? then {checks}\n"

    return "".join(
        f'\nscenario "{first}, {second}":\n' + "".join(map(step, [*graph.lead_in(first), first, second]))
        for first in graph.handlers
        for second in graph.after(first)
    )
