// The light and dark switch. Until it is used, the page follows the system.

const THEME_KEY = "filelens-theme";
const THEMES = ["auto", "light", "dark"];

export function themeSwitch(control) {
  let theme;
  const apply = (next) => {
    theme = THEMES.includes(next) ? next : "auto";
    document.documentElement.dataset.theme = theme;
    control.textContent = `Theme: ${theme}`;
  };
  control.addEventListener("click", () => {
    apply(THEMES[THEMES.indexOf(theme) + 1]);
    localStorage.setItem(THEME_KEY, theme);
  });
  apply(localStorage.getItem(THEME_KEY));
}
