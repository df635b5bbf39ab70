import { Send } from 'lucide-react';
import type { ReactNode } from 'react';
import type { FieldDefinition } from '../../../api/types.js';
import { askToDiscard, Form } from '../../../forms/form.js';
import { plural } from '../../../lib/format.js';
import { Badge } from '../../../ui/badge.js';
import { Button } from '../../../ui/button.js';
import { useControls } from '../controls.js';
import { EntryFields, StrandedFields } from './entry-fields.js';
import { TranslationFields } from './translations.js';
import type { EntryForm } from './use-entry-form.js';
import type { WorkingCopy } from './working-copy.js';

interface EntryEditorProps {
  readonly copy: WorkingCopy;
  readonly form: EntryForm;
  readonly unsaved: readonly FieldDefinition[];
  readonly readOnly: boolean;
}

export function EntryEditor({ copy, form, unsaved, readOnly }: EntryEditorProps): ReactNode {
  const { type, data, draft, path, source } = copy;
  const mayPublish = useControls(type, copy.entry).publish;
  const markOf = (field: FieldDefinition): ReactNode =>
    unsaved.includes(field) ? (
      <Badge tone="info">Unsaved</Badge>
    ) : (
      draft?.changed_fields.includes(field.name) && <Badge tone="warning">Not published</Badge>
    );
  return (
    <Form
      id={form.id}
      controller={form}
      readOnly={readOnly}
      editableWhileSaving
      submitLabel={type.with_draft_publish ? 'Save draft' : 'Save changes'}
      status={
        unsaved.length > 0 && (
          <>
            <span className="muted">{plural(unsaved.length, 'unsaved change')}</span>
            <Button
              variant="ghost"
              unavailable={form.pending}
              onClick={() => void askToDiscard(form)}
            >
              Revert
            </Button>
          </>
        )
      }
      primary={
        type.with_draft_publish &&
        mayPublish && (
          <Button
            variant="primary"
            icon={Send}
            pending={form.pending}
            onClick={() => form.publish({})}
          >
            Publish
          </Button>
        )
      }
    >
      <StrandedFields type={type} />
      {source ? (
        <TranslationFields copy={copy} source={source} readOnly={readOnly} markOf={markOf} />
      ) : (
        <EntryFields type={type} data={data} entryPath={path} readOnly={readOnly} markOf={markOf} />
      )}
    </Form>
  );
}
