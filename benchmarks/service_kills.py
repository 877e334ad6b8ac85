"""Kill the service with SIGKILL under load, again and again, and count what it lost or stored twice.

    python -m benchmarks.service_kills

It starts a PostgreSQL server of its own, in a temporary folder and on 127.0.0.1.
"""

import argparse
import random
import sys
import tempfile
from pathlib import Path

import offblock
from offblock.core.progress import track
from tests.live.helpers import batches, numbers_of, post_until_killed, spawned, stored_events
from tests.store.helpers import postgres_cluster, postgres_programs


def is_sound(name, model, db, kills):
    source, acknowledged, unanswered, chance = batches(), [], [], random.Random(0)
    for _ in track(range(kills), name, unit="kill"):
        with spawned(model, "--db", db) as (process, http):
            # A sender repeats what was never answered.
            for batch in unanswered:
                http.post("/events", json=batch).raise_for_status()
            answered, open_ended = post_until_killed(process, http, source, chance.uniform(0.05, 0.6))
            acknowledged, unanswered = acknowledged + unanswered + answered, open_ended
    with spawned(model, "--db", db) as (_, http):
        kept = numbers_of(stored_events(http))
    lost, twice = (numbers_of(*acknowledged) - kept).total(), kept.total() - len(kept)
    torn = sum(0 < len(numbers_of(batch) & kept) < len(batch) for batch in unanswered)
    count = sum(map(len, acknowledged))
    print(f"{name}: {kills} kills, {count:,} events acknowledged; {lost} lost, {twice} twice, {torn} batches torn")
    return not (lost or twice or torn)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=20)
    kills = parser.parse_args().kills
    with tempfile.TemporaryDirectory() as folder, postgres_cluster(postgres_programs()) as cluster:
        offblock.fit(offblock.simulate(days=4, aircraft=12), model="rule").save(model := Path(folder, "rule.model"))
        places = {"SQLite": Path(folder, "events.db"), "PostgreSQL": cluster.new_database()}
        results = [is_sound(name, model, db, kills) for name, db in places.items()]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
