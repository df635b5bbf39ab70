import './editor.css';
import { Selection } from '@tiptap/pm/state';
import { EditorContent, useEditor } from '@tiptap/react';
import { CodeXml, Pilcrow } from 'lucide-react';
import { useEffectEvent, useLayoutEffect, useRef, useState, type ReactNode } from 'react';
import type { TextFormat } from '../../api/types.js';
import type { ControlProps } from '../../forms/field.js';
import { Button, IconButton } from '../../ui/button.js';
import { notify } from '../../ui/toasts.js';
import { openDocument, type OpenDocument } from './document.js';
import { EXTENSIONS } from './extensions.js';
import { cleanPaste } from './paste.js';
import { EditorToolbar } from './toolbar.js';

const FORMAT_NAMES = { html: 'HTML', markdown: 'Markdown' };
const ADD_PICTURES = 'Pasted pictures were left out. Add them with the Picture button.';

interface EditorProps {
  readonly format: TextFormat;
  readonly label: string;
  readonly readOnly?: boolean;
  readonly control: ControlProps;
}

/** Edits a text as it will read or, where that would lose some of its markup, as source. */
export default function RichTextEditor(props: EditorProps): ReactNode {
  const { format, readOnly, control } = props;
  const open = (): OpenDocument | 'unsupported' =>
    openDocument(format, control.value) ?? 'unsupported';
  const [view, setView] = useState<OpenDocument | 'source' | 'unsupported'>(open);
  if (typeof view === 'object') return <VisualEditor {...props} first={view} onLeave={setView} />;
  return (
    <div className="editor">
      <div className="editor-toolbar">
        <p className="muted" role="status">
          {view === 'source'
            ? `${FORMAT_NAMES[format]} source`
            : `This text has ${FORMAT_NAMES[format]} that the editor can’t show, so it opens as source.`}
        </p>
        <Button variant="ghost" icon={Pilcrow} onClick={() => setView(open())}>
          Show formatted
        </Button>
      </div>
      <textarea className="input mono" rows={12} readOnly={readOnly} {...control} />
    </div>
  );
}

function transformPastedHTML(pasted: string): string {
  // What the editor itself has copied is clean, and says how it fits into its surroundings.
  if (pasted.includes('data-pm-slice')) return pasted;
  const { html, lostPictures } = cleanPaste(pasted);
  if (lostPictures > 0) notify(ADD_PICTURES, 'warning');
  return html;
}

/** Left to itself, the browser would open a dropped file in place of the form. */
function refuseFiles(data: DataTransfer | null): boolean {
  const hasOnlyFiles = Boolean(data?.files.length) && !data?.types.includes('text/html');
  if (hasOnlyFiles) notify(ADD_PICTURES, 'warning');
  return hasOnlyFiles;
}

function VisualEditor(
  props: EditorProps & { first: OpenDocument; onLeave: (to: 'source' | 'unsupported') => void },
): ReactNode {
  const { format, label, readOnly = false, control, first, onLeave } = props;
  const { value, ref } = control;
  const shown = useRef({ text: value, opened: first });
  const editor = useEditor({
    extensions: EXTENSIONS[format],
    content: first.content,
    editable: !readOnly,
    // The Content-Security-Policy allows no <style>, so editor.css has those rules.
    injectCSS: false,
    editorProps: {
      attributes: {
        id: control.id,
        class: 'prose',
        dir: 'auto',
        role: 'textbox',
        'aria-label': label,
        'aria-multiline': 'true',
        'aria-readonly': String(readOnly),
        'aria-invalid': String(control['aria-invalid']),
        'aria-required': String(control['aria-required'] ?? false),
        'aria-describedby': control['aria-describedby'],
      },
      transformPastedHTML,
      handlePaste: (_, event) => refuseFiles(event.clipboardData),
      handleDrop: (_, event) => refuseFiles(event.dataTransfer),
    },
    onUpdate: ({ editor: { state } }) => {
      shown.current.text = shown.current.opened.write(state.doc);
      control.onChange(shown.current.text);
    },
    onBlur: control.onBlur,
  });

  // The form replaces the text when it reverts, restores or merges.
  const follow = useEffectEvent((text: string) => {
    if (text === shown.current.text) return;
    const opened = openDocument(format, text);
    if (!opened) return onLeave('unsupported');
    shown.current = { text, opened };
    const { tr, selection, schema } = editor.state;
    tr.replaceWith(0, tr.doc.content.size, schema.nodeFromJSON(opened.content).content);
    tr.setSelection(Selection.near(tr.doc.resolve(Math.min(selection.head, tr.doc.content.size))));
    editor.view.dispatch(tr.setMeta('addToHistory', false).setMeta('preventUpdate', true));
  });
  useLayoutEffect(() => follow(value), [value]);

  return (
    <div className="editor" ref={(box) => ref(box && { focus: () => editor.commands.focus() })}>
      {!readOnly && (
        <EditorToolbar editor={editor} label={label}>
          <IconButton label="Edit source" icon={CodeXml} onClick={() => onLeave('source')} />
        </EditorToolbar>
      )}
      <EditorContent editor={editor} />
    </div>
  );
}
