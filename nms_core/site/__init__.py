"""The course as files for any web host. Our own Python runs in the visitor's browser."""
