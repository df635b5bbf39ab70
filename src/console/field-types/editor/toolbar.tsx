import { Toolbar } from '@base-ui/react/toolbar';
import type { ChainedCommands, Editor } from '@tiptap/core';
import { useEditorState } from '@tiptap/react';
import {
  Bold,
  Code,
  Heading2,
  Heading3,
  Heading4,
  ImagePlus,
  Italic,
  Link2,
  List,
  ListOrdered,
  Minus,
  Redo2,
  SquareCode,
  Strikethrough,
  Table,
  TextQuote,
  Undo2,
  type LucideIcon,
} from 'lucide-react';
import { useState, type ReactElement, type ReactNode } from 'react';
import { Button, IconButton } from '../../ui/button.js';
import { DescriptionDialog, LinkDialog, PictureDialog } from './dialogs.js';

type Command = (chain: ChainedCommands) => ChainedCommands;

interface Tool {
  readonly label: string;
  readonly icon: LucideIcon;
  readonly run: Command | keyof typeof DIALOGS;
  /** The node or mark that shows the tool as pressed. */
  readonly active?: readonly [name: string, attributes?: object];
}

const DIALOGS = { link: LinkDialog, picture: PictureDialog, description: DescriptionDialog };

const heading = (level: 2 | 3 | 4, label: string, icon: LucideIcon): Tool => ({
  label,
  icon,
  run: (chain) => chain.toggleHeading({ level }),
  active: ['heading', { level }],
});

const mark = (name: string, label: string, icon: LucideIcon): Tool => ({
  label,
  icon,
  run: (chain) => chain.toggleMark(name),
  active: [name],
});

const list = (name: string, label: string, icon: LucideIcon): Tool => ({
  label,
  icon,
  run: (chain) => chain.toggleList(name, 'listItem'),
  active: [name],
});

/** A page's title is its first-level heading, so those of a text start at the second. */
const GROUPS: readonly (readonly Tool[])[] = [
  [
    heading(2, 'Heading', Heading2),
    heading(3, 'Subheading', Heading3),
    heading(4, 'Small heading', Heading4),
  ],
  [
    mark('bold', 'Bold', Bold),
    mark('italic', 'Italic', Italic),
    mark('strike', 'Strikethrough', Strikethrough),
    mark('code', 'Code', Code),
    { label: 'Link', icon: Link2, run: 'link', active: ['link'] },
  ],
  [
    list('bulletList', 'Bulleted list', List),
    list('orderedList', 'Numbered list', ListOrdered),
    {
      label: 'Quotation',
      icon: TextQuote,
      run: (c) => c.toggleBlockquote(),
      active: ['blockquote'],
    },
    {
      label: 'Code block',
      icon: SquareCode,
      run: (c) => c.toggleCodeBlock(),
      active: ['codeBlock'],
    },
  ],
  [
    { label: 'Picture', icon: ImagePlus, run: 'picture' },
    { label: 'Table', icon: Table, run: (chain) => chain.insertTable() },
    { label: 'Divider', icon: Minus, run: (chain) => chain.setHorizontalRule() },
  ],
  [
    { label: 'Undo', icon: Undo2, run: (chain) => chain.undo() },
    { label: 'Redo', icon: Redo2, run: (chain) => chain.redo() },
  ],
];

/** The further tools that appear while the cursor is on a node of this name. */
const NODE_TOOLS: Record<string, Record<string, Tool['run']>> = {
  table: {
    'Add row': (chain) => chain.addRowAfter(),
    'Add column': (chain) => chain.addColumnAfter(),
    'Delete row': (chain) => chain.deleteRow(),
    'Delete column': (chain) => chain.deleteColumn(),
    'Delete table': (chain) => chain.deleteTable(),
  },
  image: {
    'Describe picture': 'description',
    'Remove picture': (chain) => chain.deleteSelection(),
  },
};

/** One stop for Tab. The arrow keys move among its buttons. `children` is the last of them. */
export function EditorToolbar(props: {
  editor: Editor;
  label: string;
  children: ReactElement;
}): ReactNode {
  const { editor } = props;
  const [dialog, setDialog] = useState<keyof typeof DIALOGS>();
  const { pressed, nodes } = useEditorState({
    editor,
    selector: () => ({
      pressed: GROUPS.flat()
        .filter(({ active }) => active && editor.isActive(active[0], active[1]))
        .map(({ label }) => label),
      nodes: Object.keys(NODE_TOOLS).filter((name) => editor.isActive(name)),
    }),
  });
  const press = (run: Tool['run']): void => {
    if (typeof run === 'string') return setDialog(run);
    // The command `focus` waits for a frame, in which a key would press the button again.
    editor.view.focus();
    run(editor.chain()).scrollIntoView().run();
  };
  const OpenDialog = dialog && DIALOGS[dialog];
  return (
    <>
      <Toolbar.Root className="editor-toolbar" aria-label={`Format ${props.label}`}>
        {GROUPS.map((tools, at) => (
          <Toolbar.Group key={at} className="editor-tools">
            {tools.map(({ label, icon, run, active }) => (
              <Toolbar.Button
                key={label}
                render={<IconButton label={label} icon={icon} />}
                aria-pressed={active && pressed.includes(label)}
                onClick={() => press(run)}
              />
            ))}
          </Toolbar.Group>
        ))}
        <Toolbar.Button render={props.children} />
        {nodes.map((name) => (
          <Toolbar.Group key={name} className="editor-node-tools">
            {Object.entries(NODE_TOOLS[name] ?? {}).map(([label, run]) => (
              <Toolbar.Button
                key={label}
                render={<Button variant="ghost" />}
                onClick={() => press(run)}
              >
                {label}
              </Toolbar.Button>
            ))}
          </Toolbar.Group>
        ))}
      </Toolbar.Root>
      {OpenDialog && (
        // React passes a dialog's events up to the entry's form, which would save.
        <div hidden onSubmit={(event) => event.stopPropagation()}>
          <OpenDialog editor={editor} onClose={() => setDialog(undefined)} />
        </div>
      )}
    </>
  );
}
