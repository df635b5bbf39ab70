import type { Editor } from '@tiptap/core';
import type { ReactNode } from 'react';
import { useForm } from 'react-hook-form';
import { FileChooser } from '../../features/media/media-field.js';
import type { FieldProps } from '../../forms/field.js';
import { Form } from '../../forms/form.js';
import { TextField } from '../../forms/inputs.js';
import { useSubmission } from '../../forms/use-submission.js';
import { Dialog } from '../../ui/dialog.js';
import { escapeAddress } from './extensions.js';

interface EditorDialogProps {
  readonly editor: Editor;
  readonly onClose: () => void;
}

/** People type `example.com` and `desk@example.com`, which a browser would take for paths. */
function toAddress(typed: string): string {
  const text = typed.trim();
  if (/^[^\s/:@]+@[^\s/]+$/.test(text)) return `mailto:${text}`;
  return escapeAddress(
    /^([/#?.]|[a-z]+:(?!\d+(\/|$))|tel:)/i.test(text) ? text : `https://${text}`,
  );
}

const checkAddress = (typed: string): string | undefined =>
  /^([/#?.]|(https?|mailto|tel):)/i.test(toAddress(typed))
    ? undefined
    : 'Enter a web address, an email address, or a path such as /about.';

export function LinkDialog(props: EditorDialogProps): ReactNode {
  const { editor } = props;
  const apply = (typed: string): void => {
    const href = toAddress(typed);
    const chain = editor.chain().extendMarkRange('link');
    if (!typed.trim()) chain.unsetLink().run();
    else if (!editor.state.selection.empty || editor.isActive('link'))
      chain.setLink({ href }).run();
    else {
      const marks = [{ type: 'link', attrs: { href } }];
      chain.insertContent({ type: 'text', text: typed.trim(), marks }).run();
    }
  };
  return (
    <Prompt
      {...props}
      title="Link"
      label="Address"
      hint="Leave it empty to remove the link."
      check={(typed) => (typed.trim() ? checkAddress(typed) : undefined)}
      initial={editor.getAttributes('link').href as string | undefined}
      apply={apply}
    />
  );
}

export function DescriptionDialog(props: EditorDialogProps): ReactNode {
  return (
    <Prompt
      {...props}
      title="Describe picture"
      label="Description"
      hint="It is read out to those who can’t see the picture."
      initial={props.editor.getAttributes('image').alt as string | null}
      apply={(alt) => props.editor.commands.updateAttributes('image', { alt })}
    />
  );
}

export function PictureDialog({ editor, onClose }: EditorDialogProps): ReactNode {
  return (
    <FileChooser
      title="Choose a picture"
      accept={['image/*']}
      finalFocus={() => editor.view.focus()}
      onClose={onClose}
      onChoose={({ url, alt_text }) => {
        const picture = { type: 'image', attrs: { src: url, alt: alt_text } };
        editor.commands.insertContent({ type: 'paragraph', content: [picture] });
      }}
    />
  );
}

interface PromptProps extends EditorDialogProps, Omit<FieldProps, 'name'> {
  readonly title: string;
  readonly initial?: string | null;
  readonly apply: (text: string) => void;
}

function Prompt({ editor, title, initial, apply, onClose, ...field }: PromptProps): ReactNode {
  const form = useForm({ defaultValues: { text: initial ?? '' } });
  const controller = useSubmission(form, {
    submit: ({ text }) => {
      apply(text);
      onClose();
    },
  });
  return (
    <Dialog title={title} finalFocus={() => editor.view.focus()} onClose={onClose}>
      <Form controller={controller} submitLabel="Apply" onCancel={onClose}>
        <TextField name="text" {...field} />
      </Form>
    </Dialog>
  );
}
