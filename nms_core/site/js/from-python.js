// build.py puts the real values in place of this module.

export const SITE = {};
