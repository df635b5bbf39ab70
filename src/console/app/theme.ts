import { browserStorage } from '../lib/storage.js';

const THEMES = ['system', 'light', 'dark'] as const;
export type Theme = (typeof THEMES)[number];

export const savedTheme = (): Theme =>
  THEMES.find((theme) => theme === browserStorage.read('theme')) ?? 'system';

export function applyTheme(theme: Theme): void {
  document.documentElement.dataset.theme = theme;
  browserStorage.write('theme', theme);
}
