import './forms.css';
import { Funnel } from 'lucide-react';
import type { ReactNode } from 'react';
import { FormProvider, useForm } from 'react-hook-form';
import { useSearchParams } from 'react-router';
import { Button } from '../ui/button.js';
import { useSubmission } from './use-submission.js';

/** A list's filters that are in force, by the names that its URL gives them. */
export type Filters = Record<string, string>;

/** Pasted text often has a space around it, which is never meant. */
const filtersIn = (
  names: readonly string[],
  read: (name: string) => string | null | undefined,
): Filters =>
  Object.fromEntries(
    names.flatMap((name) => {
      const text = read(name)?.trim();
      return text ? [[name, text]] : [];
    }),
  );

export function useFilters(names: readonly string[]): Filters {
  const [params] = useSearchParams();
  return filtersIn(names, (name) => params.get(name));
}

interface FilterFormProps {
  readonly names: readonly string[];
  /** An input for each name. */
  readonly children: ReactNode;
}

/** Edits the filters in the page's URL. */
export function FilterForm({ names, children }: FilterFormProps): ReactNode {
  const [, setParams] = useSearchParams();
  const current = useFilters(names);
  const form = useForm({
    values: Object.fromEntries(names.map((name) => [name, current[name] ?? ''])),
  });
  const { onSubmit } = useSubmission(form, {
    submit: (typed) => setParams(filtersIn(names, (name) => typed[name])),
  });
  return (
    <FormProvider {...form}>
      <form className="filters" role="search" noValidate onSubmit={onSubmit}>
        {children}
        <div className="row filter-buttons">
          <Button type="submit" icon={Funnel}>
            Filter
          </Button>
          {Object.keys(current).length > 0 && <Button onClick={() => setParams({})}>Clear</Button>}
        </div>
      </form>
    </FormProvider>
  );
}
