"""Breaks every built-in rule in several ways, and counts the faults that the checker catches."""

from benchmarks.measure import report
from tests.rewrites.check.mutants import distinct_sites, examples, mutants, unbroken
from tests.rewrites.check.mutations import KINDS

SITES_PER_RULE, MUTANTS_PER_KIND = 1, 2


def main() -> None:
    sites = list(distinct_sites(examples(), SITES_PER_RULE))
    found = [mutant for site in sites for mutant in mutants(site, MUTANTS_PER_KIND)]
    broken, rules = {m.rule for m in found}, {site.rule.name for site in sites}
    print(f"{len(found):,} mutants of {len(broken)} of the {len(rules)} rules that fired")
    print(f"{'':26}{'mutants':>9}{'invalid':>9}{'change':>9}{'differs':>9}{'caught':>9}")
    for kind in (*KINDS, "all"):
        chosen = [mutant for mutant in found if kind in (mutant.kind, "all")]
        invalid = sum(mutant.outcome.verdict.value == "invalid" for mutant in chosen)
        change = sum(bool(mutant.changes) for mutant in chosen)
        differs = change - sum(mutant.survives for mutant in chosen)
        share = (invalid + differs) / max(1, invalid + change)
        print(f"{kind:26}{len(chosen):9}{invalid:9}{change:9}{differs:9}{share:9.1%}")
    unseen = [m for m in found if m.outcome.verdict.value == "differs" and not m.changes]
    print(f"{len(unseen)} more are `differs` where the random runs saw no change")
    undecided = sum(m.changes is None and not m.caught for m in found)
    print(f"{undecided} are left out, as the random runs cannot be made")
    for mutant in found:
        if mutant.survives:
            print(f"survives: {mutant}")
    alarms = [site.rule.name for site in sites if unbroken(site).verdict.is_finding()]
    print(f"findings on the unbroken rules: {', '.join(dict.fromkeys(alarms)) or 'none'}")
    report("% caught of the mutants that change results", 100 * share, "100", share == 1)
