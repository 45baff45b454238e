// Streamlit remembers the chosen theme for one path alone: the one at which the app was opened.

const themeKey = (path) => `stActiveTheme-${path}-v2`;

/** Make that choice hold on every page, so also in a presentation link. */
function shareTheme(pages) {
  const { pathname } = new URL(performance.getEntriesByType("navigation")[0]?.name ?? location);
  const { base } = splitPath(pathname, pages);
  try {
    const chosen = localStorage.getItem(themeKey(pathname));
    if (chosen) for (const page of ["", ...pages]) localStorage.setItem(themeKey(`${base}/${page}`), chosen);
  } catch {
    // A frame may have no storage, and then no theme to remember.
  }
}
