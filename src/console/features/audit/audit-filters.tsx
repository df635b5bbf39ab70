import type { ReactNode } from 'react';
import { useCallers, useRead } from '../../api/queries.js';
import { FilterForm, useFilters, type Filters } from '../../forms/filter-form.js';
import { SelectField, TextField, type Option } from '../../forms/inputs.js';

/** `from` and `to` are days in the reader's time zone. */
export const FILTERS = ['action', 'user_id', 'resource_id', 'from', 'to'];

/** The server would take a day to be one in UTC, while the page shows local times. */
export function toQuery({ from, to, ...rest }: Filters): Partial<Filters> {
  const instant = (day: string | undefined, time: string): string | undefined => {
    const date = new Date(`${day}T${time}`);
    return Number.isNaN(date.getTime()) ? day : date.toISOString();
  };
  return { ...rest, from: instant(from, '00:00'), to: instant(to, '23:59:59.999') };
}

const checkTo = (to: string, { from }: Partial<Filters>): string | undefined =>
  from && new Date(from) > new Date(to) ? 'This is before From.' : undefined;

export function AuditFilters(): ReactNode {
  const { user_id: chosen } = useFilters(FILTERS);
  const actors = useRead<readonly { user_id: string; actor: string | null }[]>('/audit-log/actors');
  const names = new Map([
    ...(chosen ? [[chosen, chosen] as const] : []),
    ...(actors.data ?? []).map(({ user_id, actor }): Option => [user_id, actor ?? user_id]),
    ...useCallers(),
  ]);
  const options = [...names].sort(([, a], [, b]) => a.localeCompare(b));
  return (
    <FilterForm names={FILTERS}>
      <TextField name="action" label="Action" placeholder="user, or entry.create" />
      <SelectField name="user_id" label="By" options={[['', 'Anyone'], ...options]} />
      <TextField name="resource_id" label="Resource id" />
      <TextField name="from" label="From" type="date" />
      <TextField name="to" label="To" type="date" check={checkTo} />
    </FilterForm>
  );
}
