"""Choosing settings: the search, its statistics, the advice, and code for other libraries."""
