import { Funnel } from 'lucide-react';
import type { ReactNode } from 'react';
import { FormProvider, useForm } from 'react-hook-form';
import { SelectField, TextField, type Option } from '../../forms/inputs.js';
import { useSubmission } from '../../forms/use-submission.js';
import { Button } from '../../ui/button.js';

const NAMES = ['action', 'user_id', 'resource_id', 'from', 'to'] as const;

/** As the page's URL holds them. `from` and `to` are days where the reader is. */
export type Filters = Partial<Record<(typeof NAMES)[number], string>>;

export function filtersIn(read: (name: keyof Filters) => string | null | undefined): Filters {
  return Object.fromEntries(
    NAMES.flatMap((name) => {
      const text = read(name)?.trim();
      return text ? [[name, text]] : [];
    }),
  );
}

/** The server would take a day to be one in UTC, while the page shows local times. */
export function toQuery({ from, to, ...rest }: Filters): Filters {
  const instant = (day: string | undefined, time: string): string | undefined => {
    const date = new Date(`${day}T${time}`);
    return Number.isNaN(date.getTime()) ? day : date.toISOString();
  };
  return { ...rest, from: instant(from, '00:00'), to: instant(to, '23:59:59.999') };
}

interface AuditFiltersProps {
  readonly current: Filters;
  readonly callers: ReadonlyMap<string, string>;
  readonly onChange: (filters: Filters) => void;
}

export function AuditFilters({ current, callers, onChange }: AuditFiltersProps): ReactNode {
  const values = Object.fromEntries(NAMES.map((name) => [name, current[name] ?? '']));
  const form = useForm({ values });
  const { onSubmit } = useSubmission(form, {
    submit: (typed) => onChange(filtersIn((name) => typed[name])),
  });
  const { user_id } = current;
  const unknown: Option[] = user_id && !callers.has(user_id) ? [[user_id, user_id]] : [];
  return (
    <FormProvider {...form}>
      <form className="audit-filters" role="search" noValidate onSubmit={onSubmit}>
        <TextField name="action" label="Action" placeholder="user, or entry.create" />
        <SelectField name="user_id" label="By" options={[['', 'Anyone'], ...callers, ...unknown]} />
        <TextField name="resource_id" label="Resource id" />
        <TextField name="from" label="From" type="date" />
        <TextField name="to" label="To" type="date" />
        <Button type="submit" icon={Funnel}>
          Filter
        </Button>
        {Object.keys(current).length > 0 && <Button onClick={() => onChange({})}>Clear</Button>}
      </form>
    </FormProvider>
  );
}
