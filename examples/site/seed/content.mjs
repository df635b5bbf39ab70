const quote = (text, source) => ({ _type: 'quote', text, source });
const prose = (text) => ({ _type: 'prose', text });

const scene = (sky, sun, bands, swell) => ({
  sky: sky.split(' '),
  sun,
  bands: bands.split(' '),
  swell,
});
const DAWN = scene(
  '#f3c9a5 #fbe9d0',
  ['#e8643c', 1280, 520, 210],
  '#8fb3b0 #57898f #2f6273 #173f52',
  26,
);
const NIGHT = scene(
  '#101c36 #35507a',
  ['#f6eed8', 620, 330, 120],
  '#2b4570 #203759 #162844 #0d1a2e',
  16,
);
const MARSH = scene(
  '#cfe0d8 #f4f0dc',
  ['#f2c14e', 1500, 360, 140],
  '#b7c49a #8ba472 #5c8058 #37583f',
  12,
);
const DUNES = scene(
  '#9cc3d5 #f3ead6',
  ['#fffaf0', 480, 340, 130],
  '#ecd5a4 #dfb97c #c9965a #a56f42',
  75,
);
const SALT = scene(
  '#e9b7b7 #fbeee4',
  ['#fff8ee', 1000, 470, 190],
  '#f6e3dc #e3b9b6 #bd8a97 #80607c',
  8,
);
const FOG = scene(
  '#b9c2c8 #e9ebe8',
  ['#f9f7ef', 1400, 420, 160],
  '#c5ccce #a2afb4 #78898f #4b5c66',
  48,
);

export const CATEGORIES = {
  sea: {
    en: { name: 'Sea', description: 'Tides, weather and the water itself.' },
    fr: { name: 'Mer', description: 'Les marées, le temps et l’eau elle-même.' },
  },
  walks: {
    en: { name: 'Walks', description: 'Where to go, and when to turn back.' },
    fr: { name: 'Balades', description: 'Où aller, et quand faire demi-tour.' },
  },
  table: {
    en: { name: 'Table', description: 'What the shore gives to the kitchen.' },
    fr: { name: 'À table', description: 'Ce que le rivage donne à la cuisine.' },
  },
};

export const AUTHORS = {
  coast: {
    picture: DAWN,
    en: { name: 'The coast desk', email: 'coast@example.com' },
    fr: { name: 'La rédaction du littoral' },
  },
  kitchen: {
    picture: MARSH,
    en: { name: 'The kitchen desk', email: 'kitchen@example.com' },
    fr: { name: 'La rédaction cuisine' },
  },
};

/** Oldest first. One has no French, to show the fallback. */
export const ARTICLES = {
  fog: {
    picture: FOG,
    alt: 'Grey headlands under a pale sun',
    author: 'coast',
    categories: ['sea'],
    en: {
      title: 'Why fog comes on fine days',
      summary: 'Warm air and a cold sea can hide a headland in minutes.',
      body: '<p>Sea fog forms when mild, damp air drifts over colder water. It is most common in spring and early summer, when the land has warmed and the sea has not.</p>',
    },
  },
  salt: {
    picture: SALT,
    alt: 'Pink salt pans under a white sun',
    author: 'kitchen',
    categories: ['table', 'sea'],
    en: {
      title: 'Salt, by sun and wind',
      summary: 'Sea water walks slowly through the ponds, and leaves its salt in the last.',
      body: '<p>Each pond is shallower than the one before. By the last, the brine is so strong that crystals grow on its surface on a dry afternoon.</p>',
    },
    fr: {
      title: 'Le sel, au soleil et au vent',
      summary: 'L’eau de mer traverse lentement les bassins, et laisse son sel dans le dernier.',
      body: '<p>Chaque bassin est moins profond que le précédent. Dans le dernier, la saumure est si forte que des cristaux naissent à sa surface par un après-midi sec.</p>',
    },
  },
  dunes: {
    picture: DUNES,
    alt: 'Ridges of sand under a blue sky',
    author: 'coast',
    categories: ['walks'],
    en: {
      title: 'The grass that holds the dunes',
      summary: 'Marram grows best when it is being buried.',
      body: '<p>Its leaves slow the wind, the wind drops its sand, and the grass climbs through it. Keep to the boardwalk: a footpath is all that a storm needs.</p>',
    },
    fr: {
      title: 'L’herbe qui tient les dunes',
      summary: 'L’oyat ne pousse jamais mieux que sous le sable.',
      body: '<p>Ses feuilles freinent le vent, le vent dépose son sable, et l’herbe le traverse. Restez sur les planches : un sentier suffit à la tempête.</p>',
    },
  },
  marsh: {
    picture: MARSH,
    alt: 'A green marsh in the afternoon',
    author: 'kitchen',
    categories: ['table', 'walks'],
    en: {
      title: 'Samphire, from marsh to plate',
      summary: 'Two minutes in boiling water, a little butter, and no salt at all.',
      body: '<p>Samphire grows where the tide covers the mud twice a day. Its tips are tender in early summer, and salty enough to season a whole fish.</p>',
    },
    fr: {
      title: 'La salicorne, du marais à l’assiette',
      summary: 'Deux minutes d’eau bouillante, un peu de beurre, et surtout pas de sel.',
      body: '<p>La salicorne pousse là où la marée couvre la vase deux fois par jour. Ses pointes sont tendres au début de l’été, et assez salées pour tout un poisson.</p>',
    },
  },
  night: {
    picture: NIGHT,
    alt: 'A full moon over dark water',
    author: 'coast',
    categories: ['walks', 'sea'],
    en: {
      title: 'A night walk among lighthouses',
      summary: 'Every light has a rhythm of its own. Count it, and you know where you are.',
      body: '<p>A chart gives each light its colour, its flashes and its period. Leave the torch off for twenty minutes, and the faint ones appear too.</p>',
    },
    fr: {
      title: 'Marcher la nuit entre les phares',
      summary: 'Chaque feu a son rythme. Comptez-le, et vous saurez où vous êtes.',
      body: '<p>La carte donne à chaque feu sa couleur, ses éclats et sa période. Éteignez la lampe vingt minutes, et les plus faibles apparaissent aussi.</p>',
    },
  },
  tide: {
    picture: DAWN,
    alt: 'A red sun rising over the sea',
    author: 'coast',
    categories: ['sea', 'walks'],
    en: {
      title: 'How to read a tide',
      summary: 'The sea comes in slowly, then all at once. A rule of twelfths tells you when.',
      body: '<p>On most coasts the water rises for about six hours, and falls for six more. It does not rise evenly, and that is what catches walkers out.</p><h2>The rule of twelfths</h2><p>Divide the day’s range into twelve parts. The tide gains:</p><ul><li>one part in the first hour, and one in the last;</li><li>two in the second, and two in the fifth;</li><li><strong>three in each of the middle hours.</strong></li></ul>',
      blocks: [
        quote('Time and tide wait for no one.', 'Proverb'),
        prose(
          '<h2>Before you set out</h2><p>Look up low water, and start back before it. A bay can fill from behind, so <a href="/en/categories/walks">choose a walk</a> that has a way up.</p>',
        ),
      ],
    },
    fr: {
      title: 'Savoir lire la marée',
      summary: 'La mer monte lentement, puis d’un coup. La règle des douzièmes dit quand.',
      body: '<p>Sur la plupart des côtes, l’eau monte pendant six heures environ, puis descend autant. Elle ne monte pas régulièrement, et c’est ce qui surprend les promeneurs.</p><h2>La règle des douzièmes</h2><p>Divisez le marnage du jour en douze parts. La marée gagne :</p><ul><li>une part la première heure, et une la dernière ;</li><li>deux la deuxième, et deux la cinquième ;</li><li><strong>trois à chacune des heures du milieu.</strong></li></ul>',
      blocks: [
        quote('La marée n’attend personne.', 'Proverbe'),
        prose(
          '<h2>Avant de partir</h2><p>Notez l’heure de la basse mer, et rentrez avant. Une baie peut se remplir par l’arrière : <a href="/fr/categories/walks">choisissez une balade</a> d’où l’on peut remonter.</p>',
        ),
      ],
    },
  },
};

/** `ids` has each article's and category's id, by its name above. */
export function homePage(ids) {
  const blocks = (stories, saying, subjects) => [
    { _type: 'lead_story', article: ids.tide },
    { _type: 'story_grid', heading: stories, articles: [ids.night, ids.marsh, ids.dunes] },
    saying,
    { _type: 'category_list', heading: subjects, categories: [ids.sea, ids.walks, ids.table] },
  ];
  return {
    en: {
      title: 'A magazine of the shore',
      blocks: blocks(
        'In this issue',
        quote('A smooth sea never made a skilled sailor.', 'Proverb'),
        'Subjects',
      ),
    },
    fr: {
      title: 'Le magazine du rivage',
      blocks: blocks(
        'Dans ce numéro',
        quote('Qui écoute trop la météo reste au port.', 'Dicton'),
        'Rubriques',
      ),
    },
  };
}
