import { NodeViewWrapper, type ReactNodeViewProps } from '@tiptap/react';
import { Globe } from 'lucide-react';
import type { ReactNode } from 'react';
import { ChosenFile } from '../../features/media/media-field.js';

const LIBRARY_ADDRESS = /^\/api\/v1\/media\/([\da-f-]{36})\//;

/** A picture in the text. The console loads nothing from elsewhere, so such a one shows its address. */
export function Picture({ node }: ReactNodeViewProps): ReactNode {
  const { src, alt } = node.attrs as { src: string; alt: string | null };
  const id = LIBRARY_ADDRESS.exec(src)?.[1];
  return (
    <NodeViewWrapper as="span" className="editor-picture" data-drag-handle>
      {id ? (
        <ChosenFile id={id} />
      ) : (
        <span className="row muted">
          <Globe /> {src}
        </span>
      )}
      <small className="muted">{alt || 'No description for readers who can’t see it'}</small>
    </NodeViewWrapper>
  );
}
