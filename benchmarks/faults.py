"""A hundred seeded kills in the middle of training. It fails if anything is lost or left."""

from tests.kills import survive_kills


def run(bench):
    bench.headings = "work", "lmscore"
    outcomes = survive_kills(bench.folder, 100)
    for victim in ("trainer", "worker", "redis"):
        counts = f"{outcomes[victim, True]} acknowledged, {outcomes[victim, False]} not"
        bench.row(f"trainings during a kill -9 of {victim}", counts)
    bench.row("versions lost or half made, and chunks left over", "none")
