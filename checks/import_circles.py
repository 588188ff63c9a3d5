"""An import-linter contract: no module imports itself by way of others.

The built-in `acyclic_siblings` compares the children of each package. It misses a circle through a package's own
`__init__.py`, which this finds.
"""

from graphlib import CycleError, TopologicalSorter

from importlinter import Contract, ContractCheck, output


class NoModuleCircle(Contract):
    def check(self, graph, verbose):
        imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
        try:
            TopologicalSorter(imports).prepare()
        except CycleError as error:
            return ContractCheck(kept=False, metadata={"circle": error.args[1][::-1]})
        return ContractCheck(kept=True)

    def render_broken_contract(self, check):
        output.print_error("These modules import one another in a circle: " + " -> ".join(check.metadata["circle"]))
