import { FILES, type Document } from './documents.js';
import type { Counts } from './entry-importer.js';
import { filesIn, wasPublic } from './file-importer.js';
import type { Plan, Shape } from './plan.js';

/** What an import should store of a type. */
export function expectedCounts({ documents }: Plan, shape: Shape): Counts {
  const all = documents.of(shape.model);
  const isLocalized = [...shape.fields.values()].some(({ localized }) => localized);
  return {
    entries: all.length,
    published: all.filter(({ source }) => source.isPublished).length,
    translations: isLocalized ? all.reduce((sum, each) => sum + each.translations.size, 0) : 0,
  };
}

export const spellCounts = ({ entries, published, translations }: Counts): string =>
  `${entries} entries, ${published} published, ${translations} translations`;

/** What will carry over, and what can't. */
export function describePlan(plan: Plan, allPublic: boolean): string {
  const { exported, locales, defaultLocale } = plan.documents;
  const carried = [
    `locales: ${locales.join(', ')}, with ${defaultLocale} as the default`,
    ...plan.types.map(
      (shape) => `${shape.model.uid} as ${shape.name}: ${spellCounts(expectedCounts(plan, shape))}`,
    ),
    ...plan.components.map(({ model, name }) => `the component ${model.uid} as ${name}`),
    `${filesIn(exported).length} files`,
  ];
  const changed = [
    ...plan.notes,
    ...plan.types.flatMap((shape) => documentNotes(plan, shape)),
    ...fileNotes(plan, allPublic),
    'Users, roles, permissions, tokens, webhooks and history are left out. No type is public yet',
  ];
  const list = (lines: string[]): string => lines.map((line) => `  ${line}`).join('\n');
  return [
    `From Strapi ${exported.version}, this carries over:`,
    list(carried),
    "This doesn't, or changes:",
    list(changed),
  ].join('\n');
}

function documentNotes({ documents }: Plan, { model, name }: Shape): string[] {
  const { defaultLocale } = documents;
  const note = (applies: (document: Document) => boolean, text: string): string[] => {
    const found = documents.of(model).filter(applies);
    return found[0]
      ? [`${name}: ${found.length} entries, such as ${found[0].documentId}, ${text}`]
      : [];
  };
  return [
    ...note(
      ({ lacksDefault }) => lacksDefault,
      `have nothing in ${defaultLocale}, and show a translation's text there`,
    ),
    ...note(
      ({ source, translations }) =>
        !source.isPublished && [...translations.values()].some(({ isPublished }) => isPublished),
      `are unpublished in ${defaultLocale}, which hides their published translations too`,
    ),
  ];
}

function fileNotes({ documents: { exported } }: Plan, allPublic: boolean): string[] {
  const files = filesIn(exported);
  const notes: [count: number, text: string][] = [
    [
      (exported.rows.get(FILES)?.length ?? 0) - files.length,
      'are left out, since their bytes are not in the archive',
    ],
    [files.filter(({ caption }) => caption).length, 'lose their caption'],
    [
      allPublic ? 0 : files.filter((file) => !wasPublic(file)).length,
      "are from a provider's storage and will be private: to make them public, add --public-files",
    ],
  ];
  return notes.filter(([count]) => count > 0).map(([count, text]) => `${count} files ${text}`);
}
