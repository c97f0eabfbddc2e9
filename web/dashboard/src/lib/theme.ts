// The system's colour scheme, unless the user has chosen the other one.
const KEY = "footfall-theme";

export function applyTheme(): void {
  try {
    document.documentElement.style.colorScheme = localStorage.getItem(KEY) ?? "";
  } catch {
    // A browser that forbids storage keeps the system's scheme.
  }
}

export function toggleTheme(): void {
  const other = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  if (localStorage.getItem(KEY) === other) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, other);
  applyTheme();
  dispatchEvent(new Event(THEME_CHANGED));
}

const THEME_CHANGED = "footfall:theme";

/** For canvases, which CSS does not repaint. */
export function onThemeChange(repaint: () => void, signal: AbortSignal): void {
  addEventListener(THEME_CHANGED, repaint, { signal });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint, { signal });
}
