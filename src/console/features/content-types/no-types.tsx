import { Blocks } from 'lucide-react';
import type { ReactNode } from 'react';
import { PATHS } from '../../app/paths.js';
import { useWorkspace } from '../../session/workspace.js';
import { LinkButton } from '../../ui/button.js';
import { EmptyState } from '../../ui/states.js';

export function NoTypes(): ReactNode {
  const mayDefine = useWorkspace().can('admin');
  const define = <LinkButton to={`${PATHS.contentTypes}/new`}>Define the first one</LinkButton>;
  return (
    <EmptyState icon={Blocks} title="No content types yet" action={mayDefine && define}>
      A content type lists the fields that its entries have.{' '}
      {!mayDefine && 'An admin can define one.'}
    </EmptyState>
  );
}
