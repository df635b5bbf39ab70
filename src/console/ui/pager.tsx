import { ChevronLeft, ChevronRight, ChevronsLeft, ChevronsRight } from 'lucide-react';
import { useEffect, useEffectEvent, type ReactNode } from 'react';
import { formatCount } from '../lib/format.js';
import type { Paging } from '../lib/use-paging.js';
import { IconButton } from './button.js';

interface PagerProps {
  readonly paging: Paging;
  readonly shown: number;
  /** Without a total, a full page is taken to mean that there is another. */
  readonly total?: number;
}

export function Pager({ paging: { limit, offset, goTo }, shown, total }: PagerProps): ReactNode {
  const hasNext = total === undefined ? shown === limit : offset + limit < total;
  const range = shown ? `${formatCount(offset + 1)}–${formatCount(offset + shown)}` : 'None';

  // The last row of the last page has gone, or the link is an old one.
  const isPastEnd = shown === 0 && !!total && offset >= total;
  const toLastPage = useEffectEvent(() => goTo((total ?? 1) - 1, { replace: true }));
  useEffect(() => {
    if (isPastEnd) toLastPage();
  }, [isPastEnd]);

  const step = (possible: boolean, target: number): object => ({
    unavailable: !possible,
    onClick: () => goTo(target),
  });
  return (
    <div className="pager" role="group" aria-label="Pages">
      <p>{total === undefined ? range : `${range} of ${formatCount(total)}`}</p>
      <IconButton label="First page" icon={ChevronsLeft} {...step(offset > 0, 0)} />
      <IconButton label="Previous page" icon={ChevronLeft} {...step(offset > 0, offset - limit)} />
      <IconButton label="Next page" icon={ChevronRight} {...step(hasNext, offset + limit)} />
      {total !== undefined && (
        <IconButton label="Last page" icon={ChevronsRight} {...step(hasNext, total - 1)} />
      )}
    </div>
  );
}
