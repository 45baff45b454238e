"""Lessons: Markdown with scenes, and exercises whose answers come from the methods' own runs."""
