import { isValueField, takesOnDelete } from '../content-types/content-type.model.js';
import type { Definition, Field } from '../content-types/content-type.model.js';
import { DefineComponentDto, DefineContentTypeDto } from '../content-types/content-types.dto.js';
import type { Proposal } from '../content-types/definition/definition-change.js';
import { readComponent, readType } from '../content-types/definition/definition.pipe.js';
import type { Schema } from '../content-types/definition/schema-plan.js';
import { SetLocalesDto } from '../content-types/locales/locales.dto.js';
import { isRecord } from '../content-types/values/json.js';
import { Problems } from '../content-types/values/problems.js';
import { ACTIONS } from '../platform/context/rights.js';
import { ValidationFailed } from '../platform/errors/validation-failed.js';
import { assertKnown, membersOf } from '../platform/validation/known-input.js';
import { RequestValidationPipe } from '../platform/validation/request-validation.pipe.js';
import { Yielder } from '../platform/yielder.js';
import { SetAccessRuleDto } from '../roles/rule.dto.js';
import { LOCALES_FILE, RULES_FILE, isSchemaFile, type Files } from './file-paths.js';

/** What the files ask for. Locales and rules that have no file are left alone. */
export interface Wanted {
  types: FileProposal[];
  components: FileProposal[];
  locales?: SetLocalesDto;
  rules?: SetAccessRuleDto[];
}

export type FileProposal = Proposal & { path: string };

/** A type or a component. */
export type Defined = Pick<Definition, 'name' | 'display_name' | 'fields'> & Partial<Definition>;

type Properties = Record<string, unknown>;

/** These come first in a field, and the rest in the order of their names. */
const LEADING = ['name', 'id', 'field_type'];

const isSet = (value: unknown): boolean =>
  Array.isArray(value) ? value.length > 0 : (value ?? false) !== false;

/** A file has only what differs from a default, so an upgrade that adds a property changes none. */
const withoutDefaults = (properties: Properties): Properties =>
  Object.fromEntries(
    Object.entries(properties).filter(([key, value]) => key === 'default' || isSet(value)),
  );

export function fieldInFile(field: Field): Properties {
  const properties = new Map<string, unknown>(Object.entries(field));
  if (field.id === field.name) properties.delete('id');
  const keys = [...LEADING, ...[...properties.keys()].sort()];
  return withoutDefaults(Object.fromEntries(keys.map((key) => [key, properties.get(key)])));
}

export function settingsInFile(defined: Defined): Properties {
  const { name, display_name, with_draft_publish, with_soft_delete, public_read } = defined;
  return withoutDefaults({
    name,
    display_name: display_name !== name && display_name,
    single: defined.single,
    with_draft_publish,
    with_soft_delete,
    public_read,
    preview_url: defined.preview_url,
  });
}

export function ruleInFile(rule: SetAccessRuleDto): Properties {
  const { role, schema_name, own, field_mask } = rule;
  const actions = ACTIONS.filter((action) => rule.actions.includes(action));
  const limits = withoutDefaults({ own, field_mask: [...new Set(field_mask)].sort() });
  return { role, schema_name, actions, ...limits };
}

/** The files of a tenant. They hold no time, version or record id, so equal schemas give equal files. */
export function toFiles({ types, components, locales }: Schema, rules: SetAccessRuleDto[]): Files {
  const files: Files = {};
  const taken = new Set<string>();
  for (const [folder, all] of Object.entries({ types, components })) {
    for (const defined of all) {
      let path = `${folder}/${defined.name}.json`;
      // On macOS and Windows, Post.json and post.json are one file.
      for (let n = 2; taken.has(path.toLowerCase()); n++)
        path = `${folder}/${defined.name}-${n}.json`;
      taken.add(path.toLowerCase());
      files[path] = { ...settingsInFile(defined), fields: defined.fields.map(fieldInFile) };
    }
  }
  return { ...files, [LOCALES_FILE]: locales, [RULES_FILE]: rules.map(ruleInFile) };
}

const shape = new RequestValidationPipe();

/** Reads every file, or throws a 422 that names each one that is at fault. */
export async function readFiles(files: Files): Promise<Wanted> {
  const wanted: Wanted = { types: [], components: [] };
  const problems = new Problems();
  const yielder = new Yielder();
  for (const [path, content] of Object.entries(files)) {
    if (problems.isFull) break;
    if (!isSchemaFile(path)) {
      const known = `types/*.json, components/*.json, ${LOCALES_FILE} or ${RULES_FILE}`;
      problems.add('files', 'unknown_input', `has ${path.slice(0, 100)}: a path must be ${known}`);
      continue;
    }
    await collecting(problems.within(`${path}: `), async (inFile) => {
      if (path === LOCALES_FILE) wanted.locales = await readDto(content, SetLocalesDto);
      else if (path === RULES_FILE) wanted.rules = await readRules(content, inFile);
      else await readDefinition(path, content, wanted);
    });
    await yielder.yieldIfDue();
  }
  problems.throwIfAny();
  return wanted;
}

async function readDefinition(path: string, content: unknown, wanted: Wanted): Promise<void> {
  const folder = path.startsWith('types/') ? 'types' : 'components';
  assertMembers(content, folder === 'types' ? DefineContentTypeDto : DefineComponentDto);
  const proposal = await (folder === 'types' ? readType : readComponent)(content);
  const twin = wanted[folder].find(({ name }) => name === proposal.name);
  if (twin) throw ValidationFailed.of('name', 'duplicate', `name is also that of ${twin.path}`);
  wanted[folder].push({ ...spelledOut(proposal), path, prefix: `${path}: ` });
}

/**
 * What a request leaves out stays as it was, but what a file leaves out is off. The exception is
 * `preview_url`, which may differ from server to server.
 */
function spelledOut(proposal: Proposal): Proposal {
  const { fields, renamedFrom } = proposal;
  const claimed = new Set([...fields.map(({ id }) => id), ...renamedFrom.values()]);
  return {
    ...proposal,
    display_name: proposal.display_name ?? proposal.name,
    with_draft_publish: proposal.with_draft_publish ?? false,
    with_soft_delete: proposal.with_soft_delete ?? false,
    public_read: proposal.public_read ?? false,
    single: proposal.single ?? false,
    fields: fields.map((field) => ({
      private: false,
      localized: false,
      // With its name as its id, a field is renamed back when an earlier file is applied.
      ...(!claimed.has(field.name) && !renamedFrom.has(field.name) && { id: field.name }),
      ...(isValueField(field) && { format: undefined }),
      ...(takesOnDelete(field) && { on_delete: 'restrict' }),
      ...field,
    })),
  };
}

async function readRules(content: unknown, problems: Problems): Promise<SetAccessRuleDto[]> {
  if (!Array.isArray(content)) {
    throw ValidationFailed.of('file', 'invalid_type', 'file must hold a list of rules');
  }
  const rules = new Map<string, SetAccessRuleDto>();
  const yielder = new Yielder();
  for (const [at, item] of content.entries()) {
    if (problems.isFull) break;
    await collecting(problems.within(`${at}.`), async (inRule) => {
      const rule = await readDto(item, SetAccessRuleDto);
      if (rules.has(subjectOf(rule))) inRule.add('role', 'duplicate', `repeats ${subjectOf(rule)}`);
      rules.set(subjectOf(rule), rule);
    });
    await yielder.yieldIfDue();
  }
  return [...rules.values()];
}

/** A tenant has one rule for each. */
export const subjectOf = ({ role, schema_name }: SetAccessRuleDto): string =>
  `${role} on ${schema_name}`;

type Dto<T = object> = new () => T;

function assertMembers(content: unknown, dto: Dto): void {
  if (!isRecord(content))
    throw ValidationFailed.of('file', 'invalid_type', 'file must hold an object');
  assertKnown(Object.keys(content), membersOf(dto));
}

async function readDto<T extends object>(content: unknown, metatype: Dto<T>): Promise<T> {
  assertMembers(content, metatype);
  return (await shape.transform(content, { type: 'body', metatype })) as T;
}

/** Notes the errors of a 422 that `work` throws, with the place that `problems` stands for. */
export async function collecting(
  problems: Problems,
  work: (problems: Problems) => Promise<unknown>,
): Promise<void> {
  try {
    await work(problems);
  } catch (error) {
    if (!(error instanceof ValidationFailed)) throw error;
    for (const each of error.errors) problems.addError(each);
  }
}
