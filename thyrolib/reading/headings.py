"""Finding a column by its name or by its role."""

from thyrolib.errors import InputError
from thyrolib.reading import names
from thyrolib.spelling import examples


def resolve(name: str, headings: list[str]) -> str:
    """The one heading that ``name`` stands for, by the closest kind of match."""
    name = " ".join(str(name).split())
    if name in headings:
        return name
    bare = {heading: names.bare(heading) for heading in headings}
    test = names.known_test(name)
    for found in (
        [h for h in headings if h.casefold() == name.casefold()],
        [
            h
            for h in headings
            if names.label_key(name) in (names.label_key(h), names.label_key(bare[h]))
        ],
        [h for h in headings if test and test == names.known_test(bare[h])],
    ):
        if len(found) > 1:
            raise InputError(f"{name!r} may be any of {examples(found)}. Give one in full.")
        if found:
            return found[0]
    raise InputError(f"There is no column {name!r}. The columns are {examples(headings, 40)}.")


def find_role(role: str, headings: list[str]) -> str | None:
    """The heading with the best recognised name for a role. Two equally good ones are refused."""
    if role not in names.ROLES:
        raise InputError(f"A column's role must be one of {', '.join(names.ROLES)}, got {role!r}.")
    ranks = {h: found[1] for h in headings if (found := names.role_of(h)) and found[0] == role}
    best = [heading for heading, rank in ranks.items() if rank == min(ranks.values())]
    if len(best) > 1:
        raise undecided_role(role, best)
    return best[0] if best else None


def undecided_role(role: str, headings: list[str]) -> InputError:
    return InputError(
        f"The {role} column may be any of {examples(headings)}. Choose with "
        f'columns={{{role!r}: {headings[0]!r}}} (--column "{role}={headings[0]}").'
    )
