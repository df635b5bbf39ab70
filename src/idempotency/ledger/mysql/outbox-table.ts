import type { MessageLease } from '../../ports/outbox-table.js';
import { matching, MESSAGE, SqlOutboxTable } from '../sql/sql-outbox-table.js';
import type { Leasing, MessageRow, SqlRunner } from '../sql/sql-outbox-table.js';
import { raw, sql, type Sql, type SqlResult, type SqlStatement } from '../sql/sql.js';
import { MYSQL } from './dialect.js';

/** Runs statements as one transaction of their own, in one round trip. */
type RunTogether = (statements: readonly Sql[]) => Promise<SqlResult>;

/**
 * The statements that go just before the commit of these. Each message gets its place under the
 * lock of its group's row, so places are in the order of commits, and an open transaction holds up
 * nobody. Writers and relays lock groups by name, so that they don't deadlock. A message that a
 * savepoint has undone matches nothing.
 */
export function placeInGroups(
  written: readonly SqlStatement[],
  tablePrefix: string,
): SqlStatement[] {
  const [outbox, groups] = [raw(`${tablePrefix}outbox`), raw(`${tablePrefix}outbox_groups`)];
  const messages = new Map(
    written.flatMap(({ joins }) => (joins ? [[joins.id, joins.group] as const] : [])),
  );
  return [...messages]
    .sort(([, one], [, other]) => Number(one > other) - Number(one < other))
    .flatMap(([id, group]) => [
      sql`insert into ${groups} (name, last_place) select group_name, 1 from ${outbox} where id = ${id}
        on duplicate key update last_place = last_place + 1`,
      sql`update ${outbox} as message straight_join ${groups} as line on line.name = ${group}
        set message.place = line.last_place, message.due_at = if(line.last_place = 1, message.not_before, null)
        where message.id = ${id}`,
    ])
    .map((statement) => statement.compile(MYSQL));
}

/**
 * MySQL has no `returning`, and making a trigger takes rights that hosted databases withhold.
 * So these operations are several statements, still in one round trip.
 */
export class MySqlOutboxTable extends SqlOutboxTable {
  private readonly groups: Sql;

  constructor(
    runner: SqlRunner,
    name: string,
    private readonly runTogether: RunTogether,
  ) {
    super(runner, name);
    this.groups = raw(`${name}_groups`);
  }

  /** As a subquery, `select` would be tested against every row. `distinct` makes it run first. */
  protected override updateSelected(select: Sql, changes: Sql): Sql {
    return sql`update (select distinct id as selected_id from (${select}) as found) as selected
      straight_join ${this.byId} on id = selected_id set ${changes}`;
  }

  /** No index starts with `owner`: a fence might go through it, and lock gaps that other leases need. */
  protected override async leased({ update, owner }: Leasing): Promise<MessageRow[]> {
    const owned = sql`select ${MESSAGE}, not_before from ${this.table} force index (leases) where owner = ${owner}`;
    const select = sql`${owned} and lapses = 0 union all ${owned} and lapses > 0 order by not_before`;
    return (await this.runTogether([update, select])).rows as MessageRow[];
  }

  protected override async writeSettlements(
    writes: Sql[],
    ended: readonly MessageLease[],
  ): Promise<void> {
    const { table } = this;
    if (ended.length > 0) {
      const isEnded = this.stillLeased(ended);
      const named = sql`select distinct group_name from ${this.byId} where ${isEnded} and group_name is not null`;
      const { rows } = await this.runTogether([named]);
      const groups = (rows as { group_name: string }[]).map((row) => row.group_name).sort();
      writes.push(sql`delete ${table} from ${this.byId} where ${isEnded}`);
      for (const group of groups) writes.push(...this.advance(group));
    }
    if (writes.length > 0) await this.runTogether(writes);
  }

  protected override removeDead(id: string, tenantId?: string): Promise<MessageRow | undefined> {
    const { runner, dead } = this;
    return runner.transaction(async () => {
      const select = sql`select ${MESSAGE} from ${dead} where id = ${id} and ${matching({ tenantId })} for update`;
      const [row] = (await runner.query(select, 'write')).rows as MessageRow[];
      if (row) await runner.write(sql`delete from ${dead} where id = ${id}`);
      return row;
    });
  }

  /** Makes the group's first message due, or removes the group if it has none. */
  private advance(group: string): Sql[] {
    const { table, groups } = this;
    return [
      sql`select name from ${groups} where name = ${group} for update`,
      sql`select (select id from ${table} force index (by_group)
        where group_name = ${group} and place is not null order by place limit 1) into @head`,
      sql`update ${this.byId} set due_at = greatest(not_before, ${MYSQL.time.now()})
        where id = @head and due_at is null`,
      sql`delete from ${groups} where name = ${group} and @head is null`,
    ];
  }
}
