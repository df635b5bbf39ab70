import type { ReactNode } from 'react';

/** A user or API key by name, or by id where the name is unknown. */
export function Caller({ id, name }: { id: string; name: string | undefined }): ReactNode {
  return (
    <span className={name ? undefined : 'mono muted'} title={name ? `${name}\n${id}` : id}>
      {name ?? id}
    </span>
  );
}
