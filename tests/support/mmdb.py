"""Writes a tiny file in the MaxMind DB format: a binary tree of address bits, then records."""

from ipaddress import ip_network

STRING, MAP, ARRAY = 2, 7, 11
UNSIGNED = {16: 5, 32: 6, 64: 9}


def _field(kind, size, payload):
    assert size < 29, "longer sizes take further bytes"
    return bytes([kind << 5 | size] if kind < 8 else [size, kind - 7]) + payload


def _encode(value):
    """A number comes as a pair of its width in bits and its value."""
    if isinstance(value, str):
        return _field(STRING, len(value.encode()), value.encode())
    if isinstance(value, dict):
        return _field(MAP, len(value), b"".join(_encode(k) + _encode(v) for k, v in value.items()))
    if isinstance(value, list):
        return _field(ARRAY, len(value), b"".join(map(_encode, value)))
    bits, number = value
    return _field(UNSIGNED[bits], bits // 8, number.to_bytes(bits // 8))


def mmdb(records, padding=0):
    """`records` maps networks that do not overlap to their data."""
    nodes, data = [[None, None]], b""
    for network, record in records.items():
        network = ip_network(network)
        length = 128 - network.max_prefixlen + network.prefixlen
        *way, last = map(int, f"{int(network.network_address):0128b}"[:length])
        node = nodes[0]
        for bit in way:
            if node[bit] is None:
                node[bit] = len(nodes)
                nodes.append([None, None])
            node = nodes[node[bit]]
        node[last] = ("data", len(data))
        data += _encode(record)

    def pointer(target):
        if isinstance(target, tuple):
            return len(nodes) + 16 + target[1]
        return len(nodes) if target is None else target

    metadata = {
        "node_count": (32, len(nodes)),
        "record_size": (16, 24),
        "ip_version": (16, 6),
        "database_type": "Test-City",
        "languages": ["en"],
        "binary_format_major_version": (16, 2),
        "binary_format_minor_version": (16, 0),
        "build_epoch": (64, 1_750_000_000),
        "description": {"en": "For tests"},
    }
    tree = b"".join(pointer(target).to_bytes(3) for node in nodes for target in node)
    return tree + bytes(16) + data + bytes(padding) + b"\xab\xcd\xefMaxMind.com" + _encode(metadata)
