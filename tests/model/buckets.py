"""The bucket counter."""

BUCKETS = 256
# An estimate is not trusted when more of it than this comes from taking the last free bucket.
MOST_FROM_LAST_BUCKET = 0.1


def counted(calls):
    """The calls that count a visitor, each with the number of buckets free just before it."""
    last_seen = {}
    # Calls of one second differ only if a setting changed between them.
    for call in sorted(calls, key=lambda call: (call.at, call.bucket, call.timeout, call.day)):
        busy = {bucket for bucket, seen in last_seen.items() if call.at - seen <= call.timeout}
        if call.bucket not in busy:
            yield call, BUCKETS - len(busy)
        last_seen[call.bucket] = call.at


def estimate(free_counts):
    total = sum(BUCKETS / free for free in free_counts)
    return None if free_counts.count(1) * BUCKETS > MOST_FROM_LAST_BUCKET * total else total
