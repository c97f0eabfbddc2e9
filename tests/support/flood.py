"""Hits that have nothing in common, as an attacker or a broken page would send them."""

SITE = "example.com"


def flood(first: int, last: int) -> str:
    """A statement that records one event for each number."""
    return f"""
        SELECT count(footfall.record_hit(
            '{SITE}', '/' || md5(n::text), 'https://' || md5(n::text) || '.example.net/',
            ('32.0.0.0'::inet + n)::text, 'Mozilla/5.0 (X11; Linux) Firefox/' || n || '.0',
            event => 'e' || n, props => jsonb_build_object('id', md5(n::text), 'k' || n, 1)))
        FROM (SELECT generate_series({first}, {last}) AS n) numbers"""
