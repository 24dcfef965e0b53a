"""Speed is a ratio within one run: each peer's best time over ours, on the same input.

pytest benchmarks -m "not slow"
"""

from collections import defaultdict

import pytest

OURS = "graphhaar"

_best_times = pytest.StashKey[dict]()


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: takes minutes; leave out with -m 'not slow'")
    config.stash[_best_times] = defaultdict(dict)


@pytest.fixture(autouse=True)
def _record_best_time(request):
    if "benchmark" not in request.fixturenames:
        yield
        return
    benchmark = request.getfixturevalue("benchmark")
    yield
    if benchmark.stats and benchmark.stats.stats.data:  # not skipped, failed early or disabled
        times = request.config.stash[_best_times][benchmark.group or request.node.name]
        who = benchmark.extra_info.get("who", OURS)
        times[who] = min(benchmark.stats.stats.min, times.get(who, float("inf")))


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter, config):
    groups = {group: times for group, times in config.stash[_best_times].items() if OURS in times}
    if not groups:
        return
    terminalreporter.section("our best time, and each peer's as a multiple of it")
    width = max(map(len, groups))
    for group, times in sorted(groups.items()):
        ours = times[OURS]
        peers = [
            f"{who} {times[who] / ours:.2f}x" for who in sorted(times, key=times.get) if who != OURS
        ]
        terminalreporter.line(f"{group:<{width}} {1000 * ours:>10,.2f} ms   {', '.join(peers)}")
