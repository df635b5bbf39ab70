import type { ReactNode } from 'react';
import { useWatch } from 'react-hook-form';
import { hasStatus, ifMatch } from '../../api/http.js';
import { LOCALES_ROUTE, reloadQueries, useLocales } from '../../api/queries.js';
import type { Locales } from '../../api/types.js';
import { askToDiscard, Form } from '../../forms/form.js';
import { SelectField, TextField, type Option } from '../../forms/inputs.js';
import { useDraftForm } from '../../forms/use-draft-form.js';
import { localeName } from '../../lib/format.js';
import { useWorkspace } from '../../session/workspace.js';
import { Button } from '../../ui/button.js';
import { Card, Page } from '../../ui/page.js';
import { Loaded } from '../../ui/states.js';
import { sendSparingTranslations } from './discarding.js';

export default function LocalesPage(): ReactNode {
  return (
    <Page
      title="Locales"
      trail={['Content']}
      description="The languages of your entries. Editors translate the fields that a content type marks as localized."
      narrow
    >
      <Card padded>
        <Loaded query={useLocales()} keepOnError>
          {(saved) => <LocalesForm saved={saved} />}
        </Loaded>
      </Card>
    </Page>
  );
}

const tagsIn = (text = ''): string[] => text.split(/[\s,;]+/).filter(Boolean);
const namesIn = (text?: string): string => tagsIn(text).map(localeName).join(', ');

function LocalesForm({ saved }: { saved: Locales }): ReactNode {
  const { api } = useWorkspace();
  const controller = useDraftForm({
    name: 'locales',
    initial: {
      enabled_locales: saved.enabled_locales.join(', '),
      default_locale: saved.default_locale,
      fallback_chain: saved.fallback_chain.join(', '),
    },
    fieldFor: (field) => field.replace(/\.\d+$/, ''),
    save: async ({ enabled_locales, default_locale, fallback_chain }, _, ask) => {
      const body = {
        default_locale,
        enabled_locales: tagsIn(enabled_locales),
        fallback_chain: tagsIn(fallback_chain),
      };
      const write = { method: 'PUT', headers: ifMatch(saved.version), body } as const;
      try {
        await sendSparingTranslations(ask, (query) => api(LOCALES_ROUTE, { ...write, query }));
      } catch (error) {
        if (hasStatus(error, 412)) await reloadQueries();
        throw error;
      }
    },
    doneMessage: 'Locales saved',
    onSaved: () => undefined,
  });
  const typed = useWatch({ control: controller.form.control });
  const choices = new Set([...tagsIn(typed.enabled_locales), ...tagsIn(typed.default_locale)]);
  return (
    <Form
      controller={controller}
      submitLabel="Save changes"
      status={
        controller.unsaved?.exists() && (
          <Button
            variant="ghost"
            unavailable={controller.pending}
            onClick={() => void askToDiscard(controller)}
          >
            Revert
          </Button>
        )
      }
    >
      <TextField
        name="enabled_locales"
        label="Enabled locales"
        hint={`Tags such as en, fr or fr-CA, with commas between. These are: ${namesIn(typed.enabled_locales) || 'none'}.`}
        required
        mono
      />
      <SelectField
        name="default_locale"
        label="Default locale"
        hint="Entries are written in it, and translated from it. Changing it relabels their text, and translates nothing."
        options={[...choices].map((tag): Option => [tag, localeName(tag)])}
      />
      <TextField
        name="fallback_chain"
        label="Fallbacks"
        hint="Where a translation lacks a field, readers get the first of these that has it, and else the default."
        mono
      />
    </Form>
  );
}
