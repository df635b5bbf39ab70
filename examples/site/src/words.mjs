/** The site's own words, by locale. All others come from the CMS. */
export const WORDS = {
  en: {
    language: 'English',
    articles: 'Articles',
    search: 'Search',
    found: (count) => (count === 1 ? '1 article' : `${count} articles`),
    previous: 'Previous',
    next: 'Next',
    preview: 'This is a preview. Readers may not see it yet.',
    untranslated: 'This article is not translated yet.',
    colophon: 'A sample magazine, served from Onceward.',
    problems: {
      401: 'This preview has expired.',
      404: 'There is no such page.',
      other: 'This page can’t be shown.',
    },
  },
  fr: {
    language: 'Français',
    articles: 'Articles',
    search: 'Rechercher',
    found: (count) => (count < 2 ? `${count} article` : `${count} articles`),
    previous: 'Précédent',
    next: 'Suivant',
    preview: 'Ceci est un aperçu. Les lecteurs ne le voient peut-être pas encore.',
    untranslated: 'Cet article n’est pas encore traduit.',
    colophon: 'Un magazine d’exemple, servi par Onceward.',
    problems: {
      401: 'Cet aperçu a expiré.',
      404: 'Cette page n’existe pas.',
      other: 'Cette page ne peut pas être affichée.',
    },
  },
};
