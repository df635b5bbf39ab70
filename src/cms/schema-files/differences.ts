import { isDeepStrictEqual } from 'node:util';
import { memberNamesOf } from '../content-types/content-type.model.js';
import type { Field } from '../content-types/content-type.model.js';
import { named, type Planned } from '../content-types/definition/schema-plan.js';
import { canonicalLocale, type LocaleSettings } from '../content-types/locales/locale-settings.js';
import type { SetLocalesDto } from '../content-types/locales/locales.dto.js';
import type { SetAccessRuleDto } from '../roles/rule.dto.js';
import { fieldInFile, ruleInFile, settingsInFile, subjectOf, type Defined } from './file-format.js';
import type { SchemaChangeDto } from './schema-files.dto.js';

type Difference = Omit<SchemaChangeDto, 'file'>;

const MAX_SHOWN_LENGTH = 200;

const difference = (action: Difference['action'], what: string): Difference => ({
  action,
  description: `${action} ${what}`,
});

function shown(value: unknown): string {
  const json = JSON.stringify(value) as string | undefined;
  if (json === undefined) return 'not set';
  return json.length > MAX_SHOWN_LENGTH
    ? `${Array.from(json).slice(0, MAX_SHOWN_LENGTH).join('')}...`
    : json;
}

function changedProperties(owner: string, before: object, after: object): Difference[] {
  const [old, next] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  return [...new Set([...old.keys(), ...next.keys()])]
    .filter((key) => !isDeepStrictEqual(old.get(key), next.get(key)))
    .map((key) =>
      difference('change', `${key}${owner} from ${shown(old.get(key))} to ${shown(next.get(key))}`),
    );
}

/** How a type or a component would change. */
export function ofDefinition(
  kind: string,
  { before, after, renaming }: Planned<Defined & { formerPrivateNames: string[] }>,
): Difference[] {
  if (!before) return [difference('add', `the ${kind} ${after.name}`)];
  const renames = renaming?.renames ?? [];
  const newNameOf = (field: Field): string | undefined => {
    const renamed = renames.find(({ from }) => from.name === field.name)?.to.name;
    return renamed ?? (renaming?.displaced.has(field.name) ? undefined : field.name);
  };
  const differences = changedProperties('', settingsInFile(before), settingsInFile(after));
  const kept: string[] = [];
  for (const old of before.fields) {
    const field = named(after.fields, newNameOf(old) ?? '');
    if (field) kept.push(field.name);
    differences.push(
      ...(field ? ofField(old, field) : [difference('remove', `the field ${old.name}`)]),
    );
  }
  for (const field of after.fields.filter(({ name }) => !kept.includes(name))) {
    differences.push(difference('add', `the field ${field.name}`));
    const wasPrivate = memberNamesOf(field).some((name) =>
      before.formerPrivateNames.includes(name),
    );
    if (wasPrivate && !field.private) {
      differences.push(
        difference('change', `the private values left under ${field.name} to public`),
      );
    }
  }
  const order = after.fields.map(({ name }) => name).filter((name) => kept.includes(name));
  if (!isDeepStrictEqual(order, kept))
    differences.push(difference('change', 'the order of the fields'));
  return differences;
}

function ofField(before: Field, after: Field): Difference[] {
  const owner = ` of the field ${after.name}`;
  if (before.name === after.name)
    return changedProperties(owner, fieldInFile(before), fieldInFile(after));
  const renamed = { ...before, name: after.name, id: after.id };
  return [
    difference('rename', `the field ${before.name} to ${after.name}, with its values`),
    ...changedProperties(owner, fieldInFile(renamed), fieldInFile(after)),
  ];
}

export const removal = (kind: string, name: string): Difference =>
  difference('remove', `the ${kind} ${name}`);

export function ofLocales(before: LocaleSettings, wanted: SetLocalesDto): Difference[] {
  const tidy = (tag: string): string => canonicalLocale(tag) ?? tag;
  const { enabled_locales: had, ...others } = before;
  const enabled = [...new Set(wanted.enabled_locales?.map(tidy) ?? had)];
  const after = {
    default_locale: tidy(wanted.default_locale ?? before.default_locale),
    fallback_chain: [...new Set(wanted.fallback_chain?.map(tidy) ?? before.fallback_chain)],
  };
  const differences = [
    ...enabled
      .filter((tag) => !had.includes(tag))
      .map((tag) => difference('add', `the locale ${tag}`)),
    ...had.filter((tag) => !enabled.includes(tag)).map((tag) => removal('locale', tag)),
  ];
  if (differences.length === 0 && !isDeepStrictEqual(enabled, had)) {
    differences.push(difference('change', 'the order of the locales'));
  }
  return [...differences, ...changedProperties('', others, after)];
}

export function ofRules(before: SetAccessRuleDto[], wanted: SetAccessRuleDto[]): Difference[] {
  const present = new Map(before.map((rule) => [subjectOf(rule), rule]));
  const differences = wanted.flatMap((rule) => {
    const subject = subjectOf(rule);
    const old = present.get(subject);
    present.delete(subject);
    return old
      ? changedProperties(` of the rule for ${subject}`, ruleInFile(old), ruleInFile(rule))
      : [
          difference(
            'add',
            `the rule for ${subject}, which allows ${rule.actions.join(', ') || 'nothing'}`,
          ),
        ];
  });
  return [...differences, ...[...present.keys()].map((subject) => removal('rule for', subject))];
}
