"""A COND_IF on a constant, which runs one branch and never the other."""

from tosa_schema.compare.rules.rule import Build, rule
from tosa_schema.compare.terms import Term


def taken_branch(condition: Term) -> str | None:
    """The role of the branch that runs, if the condition is a constant."""
    numbers = condition.numbers()
    if numbers is None or numbers.size != 1:
        return None
    return "then_graph" if numbers.item() else "else_graph"


@rule("a constant condition", "COND_IF", any_sizes=True)
def constant_condition(term: Term, new: Build) -> Term | None:
    """Each result, and each variable afterwards, is what the branch that runs made of it."""
    if len(term.operands) != 3 or (role := taken_branch(term.operands[0])) is None:
        return None
    chosen = term.operands[1 if role == "then_graph" else 2]
    return chosen if chosen.form == term.form else None
