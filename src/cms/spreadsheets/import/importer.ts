import { ConflictException, Injectable, NotFoundException } from '@nestjs/common';
import type { OnApplicationBootstrap, OnModuleDestroy } from '@nestjs/common';
import { Outbox, OutboxHandler, type OutboxMessage } from '../../../idempotency/index.js';
import { Authenticator } from '../../auth/authenticator.js';
import { Catalog } from '../../content-types/catalog/catalog.js';
import { isRelation, type ContentType } from '../../content-types/content-type.model.js';
import { choices } from '../../entries/input/parameters.js';
import { typeToWrite } from '../../entries/locales/translating.js';
import { Staging } from '../../media/storage/staging.js';
import type { StagedFile } from '../../media/upload/form-values.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { assertMay, mayRead } from '../../platform/context/rights.js';
import { hasRole } from '../../platform/context/roles.js';
import { Database } from '../../platform/database/database.js';
import { newId, now } from '../../platform/database/tables.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { PeriodicTask } from '../../platform/periodic-task.js';
import { EntryRows, idHeaderOf } from '../entry-rows.js';
import { KnownHeaders, keyFieldsOf, type Target } from './columns.js';
import { ImportRun } from './import-run.js';
import type { ColumnMap, ImportDto, ImportOptionsDto } from './import.dto.js';
import { ImportRepository, hasEnded, type ImportJob } from './import.repository.js';
import { RowPlanner, type BoundColumn } from './row-planner.js';
import { NO_COUNTS, RowWriter } from './row-writer.js';
import { Table, openFile } from './table.js';

const TOPIC = 'import';
const IMPORTS_AT_ONCE = 2;
const MAX_ACTIVE = 10;
/** A crash counts as one. The outbox allows more, so that the last one can say why the import ended. */
const MAX_ATTEMPTS = 15;
const HOUR_MS = 3_600_000;
const KEPT_MS = 7 * 24 * HOUR_MS;

type Message = OutboxMessage<Pick<ImportJob, 'tenantId' | 'id'>>;

/** Queues imports and runs them. Each is a message in the outbox, which comes again after a crash. */
@Injectable()
export class Importer implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly purging = new PeriodicTask('Purging imports', HOUR_MS, async () => {
    await this.imports.purge(new Date(Date.now() - KEPT_MS).toISOString());
    await this.staging.sweep(Date.now() - 24 * HOUR_MS);
  });
  private isStopping = false;

  constructor(
    private readonly database: Database,
    private readonly outbox: Outbox,
    private readonly authenticator: Authenticator,
    private readonly catalog: Catalog,
    private readonly imports: ImportRepository,
    private readonly staging: Staging,
    private readonly entries: EntryRows,
    private readonly writer: RowWriter,
  ) {}

  onApplicationBootstrap(): void {
    this.purging.start();
  }

  onModuleDestroy(): Promise<void> {
    this.isStopping = true;
    return this.purging.stop();
  }

  /** Gives the import's id. */
  async start(
    context: CallerContext,
    typeName: string,
    file: StagedFile,
    options: ImportOptionsDto,
  ): Promise<string> {
    const { tenantId, userId } = context;
    const type = await this.catalog.get(context, typeName);
    typeToWrite(type, options.locale);
    matchTarget(context, type, await this.headersOf(context, type, options), options.match);
    if ((await this.imports.countActive(tenantId)) >= MAX_ACTIVE) {
      throw new ConflictException(`${MAX_ACTIVE} imports are waiting already: send this one later`);
    }
    const job: ImportJob = {
      ...{
        id: newId(),
        tenantId,
        userId,
        typeName,
        filename: file.filename,
        createdAt: now(),
        options,
      },
      revision: 0,
      lastRow: 0,
      report: {
        state: 'waiting',
        total: null,
        processed: 0,
        ...NO_COUNTS,
        errors: [],
        sheet: null,
        columns: [],
      },
    };
    await this.imports.add(job, file.path);
    await this.database.transaction(async () => {
      this.imports.removeOnRollback(job);
      await this.imports.save(job, {});
      // A tenant's imports run in the order in which they were sent.
      await this.outbox.add(
        TOPIC,
        { tenantId, id: job.id },
        { tenantId, group: `${TOPIC} ${tenantId}` },
      );
    });
    return job.id;
  }

  /** The report shows values of the file, so it is for whoever sent that, and for admins. */
  async get(context: CallerContext, id: string): Promise<ImportDto> {
    const job = await this.imports.find(context.tenantId, id);
    if (!job || (job.userId !== context.userId && !hasRole(context, 'admin'))) {
      throw new NotFoundException('import not found');
    }
    const { typeName: schema_name, filename, options, report, createdAt: created_at } = job;
    return { id, schema_name, filename, dry_run: options.dry_run ?? false, ...report, created_at };
  }

  @OutboxHandler(TOPIC, { concurrency: IMPORTS_AT_ONCE, attempts: 2 * MAX_ATTEMPTS })
  handle({ payload: { tenantId, id }, attempt }: Message): Promise<void> {
    return this.database.forTenant(
      () => tenantId,
      async () => {
        const job = await this.imports.find(tenantId, id);
        if (job && !hasEnded(job)) await this.attempt(job, attempt);
        await this.imports.removeFile(id);
      },
    );
  }

  private async attempt(job: ImportJob, attempt: number): Promise<void> {
    const { database, imports, writer } = this;
    const caller = (): Promise<CallerContext> => this.authenticator.resume(job);
    const run = new ImportRun(job, {
      database,
      imports,
      writer,
      caller,
      isStopping: () => this.isStopping,
    });
    if (attempt > MAX_ATTEMPTS) {
      const message = `the import failed ${MAX_ATTEMPTS} times, for a cause that is in the server's log`;
      return run.refuse([{ row: null, field: null, message }]);
    }
    // From this save on, a process that was only paused can commit nothing more.
    await run.save(job.report.state === 'writing' ? {} : { state: 'checking', processed: 0 });
    const path = await this.staging.write(imports.fileOf(job));
    try {
      await this.importFile(run, await caller(), path);
    } catch (error) {
      await run.refuseFor(error);
    } finally {
      await this.staging.discard(path);
    }
  }

  private async importFile(run: ImportRun, context: CallerContext, path: string): Promise<void> {
    const { typeName, options } = run.job;
    const type = await this.catalog.get(context, typeName);
    const headers = await this.headersOf(context, type, options);
    const file = await openFile(path, options.encoding);
    try {
      const table = await Table.find(file, headers, options.sheet);
      await run.save({ sheet: table.sheet.name ?? null, columns: table.describe() });
      const errors = table.headerErrors();
      if (errors.length > 0) {
        await run.refuse(errors);
        return;
      }

      const match = matchColumn(table, matchTarget(context, type, headers, options.match));
      const planner = new RowPlanner(this.entries, type, table, match, options);
      if (run.job.report.state === 'checking') await run.check(table, planner);
      if (run.job.report.state === 'writing') await run.write(table, planner);
    } finally {
      file.close();
    }
  }

  private async headersOf(
    context: CallerContext,
    type: ContentType,
    { columns = '{}' }: ImportOptionsDto,
  ): Promise<KnownHeaders> {
    const related = new Map<string, ContentType>();
    for (const { relation_to: name } of type.fields.filter(isRelation)) {
      if (!related.has(name) && mayRead(context, name))
        related.set(name, await this.catalog.get(context, name));
    }
    return new KnownHeaders(context, type, related, JSON.parse(columns) as ColumnMap);
  }
}

/** What `match` names, or the refusal. */
function matchTarget(
  context: CallerContext,
  type: ContentType,
  headers: KnownHeaders,
  match?: string,
): Target | undefined {
  if (match === undefined) return undefined;
  assertMay(context, type.name, 'read');
  const keys = [idHeaderOf(type), ...keyFieldsOf(context, type).map(({ name }) => name)];
  const target = headers.named(match);
  if (target && keys.includes(target.name)) return target;
  throw ValidationFailed.of(
    'match',
    'invalid_value',
    `match must be a unique field: use ${choices(keys)}`,
  );
}

function matchColumn({ columns }: Table, asked: Target | undefined): BoundColumn | undefined {
  const column = columns.find(({ target }) => (asked ? target === asked : target?.kind === 'id'));
  if (column?.target) return { index: column.index, target: column.target };
  if (!asked) return undefined;
  throw ValidationFailed.of(
    'match',
    'invalid_value',
    `match names ${asked.name}, which is no column of the file`,
  );
}
