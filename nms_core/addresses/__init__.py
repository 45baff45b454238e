"""Scenes, runs and settings as the text of an address or a flag."""
