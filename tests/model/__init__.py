"""A slow, obvious model of footfall, written from its definitions and not from its code."""
