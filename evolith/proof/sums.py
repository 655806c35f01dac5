def satisfy_by_parts(aig, literals, hints, solver):
    return solver.satisfy(aig, literals)
