import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { ConflictException, HttpException, HttpStatus, Injectable } from '@nestjs/common';
import { PreconditionFailedException } from '@nestjs/common';
import { named, planSchema } from '../content-types/definition/schema-plan.js';
import type { Schema, SchemaChange } from '../content-types/definition/schema-plan.js';
import type { DiscardQueryDto } from '../content-types/locales/locales.dto.js';
import { LocalesService } from '../content-types/locales/locales.service.js';
import { SchemaWriter } from '../content-types/schema-writer.js';
import { canonical } from '../content-types/values/json.js';
import { Problems } from '../content-types/values/problems.js';
import { PermissionsService } from '../permissions/permissions.service.js';
import type { CallerContext } from '../platform/context/caller-context.js';
import { Database } from '../platform/database/database.js';
import { reasonOf } from '../platform/errors/error.filter.js';
import type { SetAccessRuleDto } from '../roles/rule.dto.js';
import { AccessRulesRepository } from '../roles/rules.repository.js';
import { ofDefinition, ofLocales, ofRules, removal } from './differences.js';
import { collecting, readFiles, ruleInFile, subjectOf, toFiles } from './file-format.js';
import type { Wanted } from './file-format.js';
import { LOCALES_FILE, RULES_FILE, type Files } from './file-paths.js';
import type { ApplyQueryDto, SchemaChangeDto, SchemaDiffDto } from './schema-files.dto.js';

/** The files beside the tenant as it is, while the transaction keeps it from changing. */
interface Comparison {
  changes: SchemaChangeDto[];
  /** A digest of the tenant's schema, and then one of the files. */
  plan: string;
  write: (options: DiscardQueryDto) => Promise<void>;
}

const DIGEST_LENGTH = 16;

const digestOf = (files: Files): string =>
  hash('sha256', canonical(JSON.stringify(files))).slice(0, DIGEST_LENGTH);

@Injectable()
export class SchemaFilesService {
  constructor(
    private readonly database: Database,
    private readonly writer: SchemaWriter,
    private readonly locales: LocalesService,
    private readonly permissions: PermissionsService,
    private readonly rules: AccessRulesRepository,
  ) {}

  /** It takes the lock of a change, so that it never gives half of one. */
  pull(context: CallerContext): Promise<Files> {
    return this.writer.holding(context, async (schema) =>
      toFiles(schema, await this.rules.list(context.tenantId)),
    );
  }

  /** It makes the change and rolls it back, so it finds the refusals that applying would get. */
  diff(context: CallerContext, files: Files, options: DiscardQueryDto): Promise<SchemaDiffDto> {
    return this.comparing(context, files, async ({ changes, plan, write }) => {
      try {
        await this.database.rollingBack(() => write(options));
        return { changes, refusals: [], plan };
      } catch (error) {
        if (!(error instanceof HttpException) || error.getStatus() >= 500) throw error;
        return { changes, refusals: reasonsOf(error), plan };
      }
    });
  }

  /** Files that are applied already succeed with no plan, so a deployment can be run again. */
  apply(context: CallerContext, files: Files, options: ApplyQueryDto): Promise<SchemaChangeDto[]> {
    return this.comparing(context, files, async ({ changes, plan, write }) => {
      if (changes.length === 0) return changes;
      assertReviewed(changes, plan, options.plan);
      const removed = changes.find(({ action }) => action === 'remove');
      if (removed && options.allow_removals !== 'true') {
        const what = `${removed.description} (${removed.file})`;
        throw new ConflictException(`this would ${what}: to go ahead, add ?allow_removals=true`);
      }
      await write(options);
      return changes;
    });
  }

  private async comparing<T>(
    context: CallerContext,
    files: Files,
    work: (comparison: Comparison) => Promise<T>,
  ): Promise<T> {
    const wanted = await readFiles(files);
    return this.writer.holding(context, async (schema) => {
      const rules = await this.rules.list(context.tenantId);
      const { change, changes } = compareDefinitions(context.tenantId, schema, wanted);
      const ofLocalesFile = wanted.locales ? ofLocales(schema.locales, wanted.locales) : [];
      const ofRulesFile = wanted.rules ? ofRules(rules, wanted.rules) : [];
      changes.push(...ofLocalesFile.map((each) => ({ file: LOCALES_FILE, ...each })));
      changes.push(...ofRulesFile.map((each) => ({ file: RULES_FILE, ...each })));

      const write: Comparison['write'] = async (options) => {
        const discardTranslations = options.discard_translations === 'true';
        await this.writer.changeHeld(context, schema, { ...change, discardTranslations });
        const problems = new Problems();
        await collecting(problems.within(`${LOCALES_FILE}: `), async () => {
          if (wanted.locales)
            await this.locales.set(context, wanted.locales, { discardTranslations });
        });
        if (wanted.rules) await this.writeRules(context, wanted.rules, problems);
        problems.throwIfAny();
      };
      return work({ changes, plan: digestOf(toFiles(schema, rules)) + digestOf(files), write });
    });
  }

  /** It reads the rules afresh, since their masks have followed the renames. */
  private async writeRules(
    context: CallerContext,
    wanted: SetAccessRuleDto[],
    problems: Problems,
  ): Promise<void> {
    const stored = await this.rules.list(context.tenantId);
    const present = new Map(stored.map((rule) => [subjectOf(rule), ruleInFile(rule)]));
    const kept = new Set(wanted.map(subjectOf));
    for (const rule of stored) {
      if (!kept.has(subjectOf(rule))) await this.permissions.delete(context, rule.id);
    }
    for (const [at, rule] of wanted.entries()) {
      if (isDeepStrictEqual(present.get(subjectOf(rule)), ruleInFile(rule))) continue;
      await collecting(problems.within(`${RULES_FILE}: ${at}.`), () =>
        this.permissions.set(context, rule),
      );
    }
  }
}

/** A definition that is as its file has it stays out of the change, and so keeps its version. */
function compareDefinitions(
  tenantId: string,
  schema: Schema,
  wanted: Wanted,
): { change: SchemaChange; changes: SchemaChangeDto[] } {
  const plan = planSchema(tenantId, schema, { types: wanted.types, components: wanted.components });
  const changes: SchemaChangeDto[] = [];
  const compare = (folder: 'types' | 'components', kind: string): [Wanted['types'], string[]] => {
    const changed = wanted[folder].filter((proposal) => {
      const planned = plan[folder].find((each) => each.proposal === proposal);
      const differences = planned ? ofDefinition(kind, planned) : [];
      changes.push(...differences.map((each) => ({ file: proposal.path, ...each })));
      return differences.length > 0;
    });
    const removed = schema[folder]
      .map(({ name }) => name)
      .filter((name) => !named(wanted[folder], name));
    changes.push(
      ...removed.map((name) => ({ file: `${folder}/${name}.json`, ...removal(kind, name) })),
    );
    return [changed, removed];
  };
  const [components, removedComponents] = compare('components', 'component');
  const [types, removedTypes] = compare('types', 'type');
  return { change: { types, components, removedTypes, removedComponents }, changes };
}

/** Adding undoes nobody's work. Anything else might, unless its diff was of the tenant as it is. */
function assertReviewed(changes: SchemaChangeDto[], plan: string, given?: string): void {
  if (given === undefined) {
    if (changes.every(({ action }) => action === 'add')) return;
    const message = 'the files change what the server has: run a diff first, and apply its plan';
    throw new HttpException(message, HttpStatus.PRECONDITION_REQUIRED);
  }
  if (given === plan) return;
  const isSameTarget = given.startsWith(plan.slice(0, DIGEST_LENGTH));
  const subject = isSameTarget ? 'the files have' : "the server's schema has";
  throw new PreconditionFailedException(`${subject} changed since the diff: run diff again`);
}

function reasonsOf(refusal: HttpException): string[] {
  const body = refusal.getResponse() as {
    errors?: { message: string }[];
    refusals?: { error: string }[];
  };
  const listed =
    body.errors?.map(({ message }) => message) ?? body.refusals?.map(({ error }) => error);
  return listed ?? [reasonOf(refusal)];
}
