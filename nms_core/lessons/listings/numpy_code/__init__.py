"""One file per method, in the form that its paper uses. These are read by students.

A comment that starts with `#:` names the stages during which its line is lit, and is not shown.
"""
