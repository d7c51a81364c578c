"""Bringing scans into agreement: with themselves, pass against pass, and with each other."""
